package stdtools

import (
	"bytes"
	"crypto/md5"
	"crypto/sha1"
	"crypto/sha256"
	"crypto/sha3"
	"crypto/sha512"
	"encoding/base32"
	"encoding/base64"
	"encoding/csv"
	"encoding/hex"
	"encoding/json"
	"hash"
	"hash/adler32"
	"hash/crc32"
	"hash/fnv"
	"html"
	"math/big"
	"net/netip"
	"net/url"
	"strconv"
	"strings"

	"github.com/toolcrib/toolcrib/catalog"
)

type addressArgs struct {
	Address string `json:"address"`
}

type subnetArgs struct {
	CIDR string `json:"cidr" jsonschema_description:"Such as 10.0.0.0/8."`
}

type membershipArgs struct {
	subnetArgs
	addressArgs
}

func encodingTools() []catalog.Tool {
	return []catalog.Tool{
		digest("md5", "Compute the MD5 hash of text.", md5.New),
		digest("sha1", "Compute the SHA-1 hash of text.", sha1.New),
		digest("sha256", "Compute the SHA-256 hash of text.", sha256.New),
		digest("sha512", "Compute the SHA-512 hash of text.", sha512.New),
		digest("sha3_256", "Compute the SHA3-256 hash of text.", sha3.New256),
		digest("crc32", "Compute the CRC-32 checksum of text.", crc32.NewIEEE),
		digest("adler32", "Compute the Adler-32 checksum of text.", adler32.New),
		digest("fnv1a", "Compute the 64-bit FNV-1a hash of text.", fnv.New64a),
		encoder("base64_encode", "Encode text as Base64.", base64.StdEncoding.EncodeToString),
		decoder("base64_decode", "Decode Base64 back to text.", base64.StdEncoding.DecodeString),
		encoder("base32_encode", "Encode text as Base32.", base32.StdEncoding.EncodeToString),
		decoder("base32_decode", "Decode Base32 back to text.", base32.StdEncoding.DecodeString),
		encoder("hex_encode", "Encode text as hexadecimal bytes.", hex.EncodeToString),
		decoder("hex_decode", "Decode hexadecimal bytes back to text.", hex.DecodeString),
		onText("url_encode", "Percent-encode text for a URL query.", url.QueryEscape),
		parser("url_decode", "Decode percent-encoded text from a URL query.", url.QueryUnescape),
		onText("html_escape", "Escape special characters as HTML entities.", html.EscapeString),
		onText("html_unescape", "Turn HTML entities back into characters.", html.UnescapeString),
		onText("quote_string", "Quote text as a Go string literal, with backslash escapes.", strconv.Quote),
		onText("rot13", "Encode or decode text with the ROT13 cipher.", func(s string) string { return strings.Map(rot13, s) }),
		onText("validate_json", "Check whether text is valid JSON.", func(s string) bool { return json.Valid([]byte(s)) }),
		parser("minify_json", "Minify JSON by removing its white space.", func(s string) (string, error) {
			var b bytes.Buffer
			err := json.Compact(&b, []byte(s))
			return b.String(), err
		}),
		parser("parse_csv", "Parse CSV into a JSON list of rows.", func(s string) ([][]string, error) { return csv.NewReader(strings.NewReader(s)).ReadAll() }),
		parser("parse_query_string", "Parse a URL query string into its parameters.", url.ParseQuery),
		parser("parse_url", "Split a URL into its scheme, host name, port, path and query.", func(s string) (map[string]string, error) {
			u, err := url.Parse(s)
			if err != nil {
				return nil, err
			}
			return map[string]string{"scheme": u.Scheme, "host": u.Hostname(), "port": u.Port(), "path": u.Path, "query": u.RawQuery}, nil
		}),
		fallible("is_private_ip", "Check whether an IP address is in a private network range.", func(in addressArgs) (bool, error) {
			address, err := netip.ParseAddr(in.Address)
			return address.IsPrivate(), err
		}),
		fallible("subnet_size", "Count the IP addresses in a CIDR subnet.", func(in subnetArgs) (*big.Int, error) {
			prefix, err := netip.ParsePrefix(in.CIDR)
			if err != nil {
				return nil, err
			}
			return new(big.Int).Lsh(big.NewInt(1), uint(prefix.Addr().BitLen()-prefix.Bits())), nil
		}),
		fallible("subnet_contains", "Check whether an IP address is inside a CIDR subnet.", func(in membershipArgs) (bool, error) {
			prefix, err := netip.ParsePrefix(in.CIDR)
			if err != nil {
				return false, err
			}
			address, err := netip.ParseAddr(in.Address)
			return prefix.Contains(address), err
		}),
	}
}

func digest[H hash.Hash](name, description string, newHash func() H) catalog.Tool {
	return encoder(name, description, func(data []byte) string {
		h := newHash()
		_, _ = h.Write(data) // a hash never fails
		return hex.EncodeToString(h.Sum(nil))
	})
}

func encoder(name, description string, encode func([]byte) string) catalog.Tool {
	return onText(name, description, func(s string) string { return encode([]byte(s)) })
}

func decoder(name, description string, decode func(string) ([]byte, error)) catalog.Tool {
	return parser(name, description, func(s string) (string, error) {
		data, err := decode(s)
		return string(data), err
	})
}

func rot13(r rune) rune {
	for _, a := range "aA" {
		if a <= r && r < a+26 {
			return a + (r-a+13)%26
		}
	}
	return r
}
