package stdtools

import (
	"fmt"
	"time"
	_ "time/tzdata" // zones work on machines that have no zone database

	"github.com/toolcrib/toolcrib/catalog"
)

const (
	secondsPerDay = 24 * 60 * 60
	maxYear       = 9999
	zonedLayout   = "2006-01-02 15:04:05 MST"
)

type dateArgs struct {
	Date string `json:"date" jsonschema_description:"YYYY-MM-DD"`
}

type periodArgs struct {
	Start string `json:"start" jsonschema_description:"YYYY-MM-DD"`
	End   string `json:"end" jsonschema_description:"YYYY-MM-DD"`
}

type shiftArgs struct {
	Date  string `json:"date" jsonschema_description:"YYYY-MM-DD"`
	Count int64  `json:"count" jsonschema_description:"How many to add. Negative goes back."`
}

type yearArgs struct {
	Year int `json:"year"`
}

type secondsArgs struct {
	Seconds int64 `json:"seconds"`
}

type zoneArgs struct {
	Zone string `json:"zone,omitempty" jsonschema_description:"Such as Asia/Tokyo. The default is UTC."`
}

type zoneChangeArgs struct {
	Time string `json:"time" jsonschema_description:"YYYY-MM-DD HH:MM"`
	From string `json:"from" jsonschema_description:"Such as Europe/London."`
	To   string `json:"to" jsonschema_description:"Such as Asia/Tokyo."`
}

func timeTools() []catalog.Tool {
	return []catalog.Tool{
		fallible("current_time", "Get today's date and the time now, in any time zone.", func(in zoneArgs) (string, error) {
			zone, err := time.LoadLocation(in.Zone)
			if err != nil {
				return "", err
			}
			return time.Now().In(zone).Format(zonedLayout), nil
		}),
		fallible("convert_time_zone", "Convert a date and time from one time zone to another.", convertZone),
		onDate("day_of_week", "Find which day of the week a date falls on.", func(t time.Time) string { return t.Weekday().String() }),
		onDate("day_of_year", "Find the number of a date within its year, from 1 to 366.", time.Time.YearDay),
		onDate("iso_week", "Find the ISO week number of a date.", func(t time.Time) string {
			year, week := t.ISOWeek()
			return fmt.Sprintf("%04d-W%02d", year, week)
		}),
		onDate("quarter_of_year", "Find which calendar quarter a date is in.", func(t time.Time) int { return (int(t.Month()) + 2) / 3 }),
		onDate("is_weekend", "Check whether a date is a Saturday or Sunday.", isWeekend),
		onDate("days_in_month", "Find how many days the month of a date has.", daysInMonth),
		onDate("start_of_week", "Find the Monday of the week that a date is in.", func(t time.Time) string {
			return t.AddDate(0, 0, -(int(t.Weekday())+6)%7).Format(time.DateOnly)
		}),
		onDate("format_date", "Write a date out in words, with its weekday and month name.", func(t time.Time) string { return t.Format("Monday, January 2, 2006") }),
		onDate("date_to_unix", "Convert a date, with an optional time, to a Unix timestamp in seconds.", time.Time.Unix),
		fallible("unix_to_date", "Convert a Unix epoch timestamp in seconds to a UTC date and time.", func(in secondsArgs) (string, error) {
			return time.Unix(in.Seconds, 0).UTC().Format(zonedLayout), within("seconds", in.Seconds, -62135596800, 253402300799)
		}),
		total("is_leap_year", "Check whether a year is a leap year.", func(in yearArgs) bool { return in.Year%4 == 0 && (in.Year%100 != 0 || in.Year%400 == 0) }),
		shift("add_days", "Find the date some days after or before a date.", func(t time.Time, n int) time.Time { return t.AddDate(0, 0, n) }),
		shift("add_months", "Find the date some months after or before a date.", addMonths),
		shift("add_years", "Find the date some years after or before a date.", func(t time.Time, n int) time.Time { return addMonths(t, 12*n) }),
		period("days_between", "Count the days between two dates.", daysBetween),
		period("business_days_between", "Count the working days, Monday to Friday, from a start date up to but not including an end date.", businessDays),
		period("age_in_years", "Calculate an age: the full years from a birth date to another date.", func(start, end time.Time) int {
			years := end.Year() - start.Year()
			if start.AddDate(years, 0, 0).After(end) {
				years--
			}
			return years
		}),
		parser("parse_duration", "Find the seconds in a duration written like 1h30m.", func(s string) (float64, error) {
			d, err := time.ParseDuration(s)
			return d.Seconds(), err
		}),
		fallible("format_duration", "Write a number of seconds as hours, minutes and seconds.", func(in secondsArgs) (string, error) {
			return (time.Duration(in.Seconds) * time.Second).String(), within("seconds", in.Seconds, -9e9, 9e9)
		}),
	}
}

func parseTime(s string, zone *time.Location) (time.Time, error) {
	for _, layout := range []string{time.DateOnly, "2006-01-02 15:04", time.DateTime, "2006-01-02T15:04:05", time.RFC3339, "January 2, 2006", "2 January 2006"} {
		if t, err := time.ParseInLocation(layout, s, zone); err == nil {
			return t, nil
		}
	}
	return time.Time{}, catalog.Errorf("%q is not a date; write YYYY-MM-DD or YYYY-MM-DD HH:MM", s)
}

func onDate[Out any](name, description string, fn func(time.Time) Out) catalog.Tool {
	return fallible(name, description, func(in dateArgs) (Out, error) {
		t, err := parseTime(in.Date, time.UTC)
		return fn(t), err
	})
}

func shift(name, description string, fn func(time.Time, int) time.Time) catalog.Tool {
	return fallible(name, description, func(in shiftArgs) (string, error) {
		t, err := parseTime(in.Date, time.UTC)
		if err != nil {
			return "", err
		}
		if err := within("count", in.Count, -1e6, 1e6); err != nil {
			return "", err
		}
		t = fn(t, int(in.Count))
		return t.Format(time.DateOnly), within("the resulting year", int64(t.Year()), 1, maxYear)
	})
}

func period(name, description string, fn func(start, end time.Time) int) catalog.Tool {
	return fallible(name, description, func(in periodArgs) (int, error) {
		start, err := parseTime(in.Start, time.UTC)
		if err != nil {
			return 0, err
		}
		end, err := parseTime(in.End, time.UTC)
		if err != nil {
			return 0, err
		}
		if end.Before(start) {
			return -fn(end, start), nil
		}
		return fn(start, end), nil
	})
}

func convertZone(in zoneChangeArgs) (string, error) {
	from, err := time.LoadLocation(in.From)
	if err != nil {
		return "", err
	}
	to, err := time.LoadLocation(in.To)
	if err != nil {
		return "", err
	}
	t, err := parseTime(in.Time, from)
	return t.In(to).Format(zonedLayout), err
}

func isWeekend(t time.Time) bool { return t.Weekday() == time.Saturday || t.Weekday() == time.Sunday }

func daysInMonth(t time.Time) int {
	return time.Date(t.Year(), t.Month()+1, 0, 0, 0, 0, 0, time.UTC).Day()
}

// addMonths stops at the end of a short month, where AddDate would spill into the next.
func addMonths(t time.Time, n int) time.Time {
	first := t.AddDate(0, n, 1-t.Day())
	return first.AddDate(0, 0, min(t.Day(), daysInMonth(first))-1)
}

// daysBetween avoids Time.Sub, which saturates at 292 years.
func daysBetween(start, end time.Time) int { return int((end.Unix() - start.Unix()) / secondsPerDay) }

func businessDays(start, end time.Time) int {
	days := daysBetween(start, end)
	count := days / 7 * 5
	for i := range days % 7 {
		if !isWeekend(start.AddDate(0, 0, i)) {
			count++
		}
	}
	return count
}
