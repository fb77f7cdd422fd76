package config

import (
	"cmp"
	"strconv"
	"strings"
	"time"
)

// DefaultStartTimeout is the time that a server has to start if nothing says otherwise.
const DefaultStartTimeout = 30 * time.Second

// setDetail reads a setting that describes the server or limits its time.
func (e *entry) setDetail(name string, n node) bool {
	switch name {
	case "description":
		e.Description = e.scalar(n)
	case "tags":
		e.Tags = e.list(n)
	case "supply":
		e.table(n, &e.Supply, e.expand)
	case "calltimeout":
		e.CallTimeout = e.duration(n, 0)
	case "tooltimeoutsec":
		e.CallTimeout = e.duration(n, time.Second)
	case "starttimeout", "startuptimeout":
		e.StartTimeout = e.duration(n, 0)
	case "startuptimeoutsec":
		e.StartTimeout = e.duration(n, time.Second)
	case "startuptimeoutms", "connectiontimeout", "inittimeout":
		e.StartTimeout = e.duration(n, time.Millisecond)
	case "timeout":
		// OpenCode and Gemini CLI give milliseconds, which cover the start. Other clients give
		// seconds for a call. So it counts only where it is large enough to lengthen the start.
		if limit := inUnits(n, time.Millisecond); limit > DefaultStartTimeout {
			e.StartTimeout = cmp.Or(e.StartTimeout, limit)
		}
	default:
		return false
	}
	return true
}

// duration reads a time with its unit, or else a number of units, if the key names them.
func (e *entry) duration(n node, unit time.Duration) time.Duration {
	written, _ := time.ParseDuration(n.text) // it is zero if there is no unit
	limit := cmp.Or(written, inUnits(n, unit))
	switch {
	case limit > 0:
	case unit == 0:
		e.flaw(n, `%q must be a time with its unit, such as "90s" or "5m"`, e.key)
	default:
		e.flaw(n, "%q must be a number above 0", e.key)
	}
	return limit
}

// inUnits returns zero unless n is a number above that.
func inUnits(n node, unit time.Duration) time.Duration {
	const longest = 1 << 62
	if count, err := strconv.ParseFloat(n.text, 64); err == nil && count > 0 {
		return time.Duration(min(count*float64(unit), longest))
	}
	return 0
}

// setOAuth reads how a client that was registered beforehand signs in.
func (e *entry) setOAuth(name string, n node) bool {
	switch name {
	case "oauth", "auth":
		for _, m := range n.members() {
			if m.kind != kindNull {
				e.setOAuth(fold(m.name), m)
			}
		}
	case "clientid":
		e.Client.ID = e.expand(n)
	case "clientsecret":
		e.Client.Secret = e.expand(n)
	case "scope", "scopes":
		e.Client.Scopes = strings.Fields(strings.Join(e.list(n), " "))
	case "redirecturi", "redirecturl":
		e.Client.RedirectURL = e.expand(n)
	case "callbackport":
		e.Client.RedirectURL = cmp.Or(e.Client.RedirectURL, "http://localhost:"+e.scalar(n)+"/callback")
	default:
		return false
	}
	return true
}
