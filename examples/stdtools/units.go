package stdtools

import (
	"math"
	"slices"
	"strings"

	"github.com/toolcrib/toolcrib/catalog"
)

type conversionArgs struct {
	Value float64 `json:"value"`
	From  string  `json:"from" jsonschema_description:"The unit of the value."`
	To    string  `json:"to" jsonschema_description:"The unit wanted."`
}

// A unit has names, separated by commas with the plural first, and symbols,
// separated by spaces. Case matters in symbols alone: Mb is not MB.
type unit struct {
	names, symbols string
	size           float64 // in the base unit of its quantity
}

// Exact sizes in SI units.
const (
	inch       = 0.0254
	foot       = 12 * inch
	mile       = 5280 * foot
	pound      = 0.45359237
	gravity    = 9.80665
	poundForce = pound * gravity
	gallon     = 231 * inch * inch * inch
)

func unitTools() []catalog.Tool {
	return []catalog.Tool{
		converter("length", "a length or distance", []unit{
			{"meters", "m", 1}, {"kilometers", "km", 1e3}, {"centimeters", "cm", 1e-2}, {"millimeters", "mm", 1e-3},
			{"miles", "mi", mile}, {"yards", "yd", 3 * foot}, {"feet,foot", "ft", foot}, {"inches,inch", "in", inch}, {"nautical miles", "nmi", 1852},
		}, "convert_distance"),
		converter("mass", "a mass or weight", []unit{
			{"kilograms,kilos", "kg", 1}, {"grams", "g", 1e-3}, {"milligrams", "mg", 1e-6}, {"tonnes,metric tons", "t", 1e3},
			{"pounds", "lb lbs", pound}, {"ounces", "oz", pound / 16}, {"stones", "st", 14 * pound},
		}, "convert_weight"),
		converter("area", "an area", []unit{
			{"square meters", "m2", 1}, {"square kilometers", "km2", 1e6}, {"hectares", "ha", 1e4}, {"acres", "ac", 43560 * foot * foot},
			{"square feet,square foot", "ft2", foot * foot}, {"square miles", "mi2", mile * mile},
		}),
		converter("volume", "a volume, in metric or US measures,", []unit{
			{"liters", "l L", 1e-3}, {"milliliters", "ml mL", 1e-6}, {"cubic meters", "m3", 1}, {"gallons", "gal", gallon},
			{"quarts", "qt", gallon / 4}, {"pints", "pt", gallon / 8}, {"cups", "", gallon / 16}, {"fluid ounces,fl oz", "", gallon / 128},
			{"tablespoons", "tbsp", gallon / 256}, {"teaspoons", "tsp", gallon / 768},
		}),
		converter("speed", "a speed", []unit{
			{"meters per second", "m/s", 1}, {"kilometers per hour", "km/h kph", 1 / 3.6}, {"miles per hour", "mph", mile / 3600}, {"knots", "kn", 1852.0 / 3600},
		}),
		converter("duration", "a span of time", []unit{
			{"milliseconds", "ms", 1e-3}, {"seconds", "s sec", 1}, {"minutes", "min", 60}, {"hours", "h hr", 3600}, {"days", "d", 86400}, {"weeks", "wk", 604800},
		}),
		converter("pressure", "a pressure", []unit{
			{"pascals", "Pa", 1}, {"kilopascals", "kPa", 1e3}, {"bars", "", 1e5}, {"atmospheres", "atm", 101325},
			{"psi,pounds per square inch", "", poundForce / inch / inch}, {"mmHg", "", 133.322387415},
		}),
		converter("energy", "an amount of energy", []unit{
			{"joules", "J", 1}, {"kilojoules", "kJ", 1e3}, {"calories", "cal", 4.184}, {"kilocalories", "kcal", 4184},
			{"kilowatt hours", "kWh", 3.6e6}, {"BTUs", "", 1055.05585262}, {"electronvolts", "eV", 1.602176634e-19},
		}),
		converter("power", "power", []unit{{"watts", "W", 1}, {"kilowatts", "kW", 1e3}, {"megawatts", "MW", 1e6}, {"horsepower", "hp", 550 * foot * poundForce}}),
		converter("force", "a force", []unit{{"newtons", "N", 1}, {"kilonewtons", "kN", 1e3}, {"pounds force,pound force", "lbf", poundForce}, {"dynes", "dyn", 1e-5}}),
		converter("torque", "a torque", []unit{{"newton meters", "Nm", 1}, {"foot pounds,pound feet,ft lb", "", foot * poundForce}, {"inch pounds", "", inch * poundForce}}),
		converter("angle", "an angle", []unit{{"degrees", "deg", 1}, {"radians", "rad", 180 / math.Pi}, {"gradians", "grad", 0.9}, {"turns", "", 360}, {"arcminutes", "", 1.0 / 60}}),
		converter("frequency", "a frequency", []unit{{"hertz", "Hz", 1}, {"kilohertz", "kHz", 1e3}, {"megahertz", "MHz", 1e6}, {"gigahertz", "GHz", 1e9}, {"rpm", "", 1.0 / 60}}),
		converter("data_size", "a file or storage size", []unit{
			{"bits", "b", 0.125}, {"bytes", "B", 1}, {"kilobytes", "kB KB", 1e3}, {"megabytes", "MB", 1e6}, {"gigabytes", "GB", 1e9}, {"terabytes", "TB", 1e12},
			{"kibibytes", "KiB", 1 << 10}, {"mebibytes", "MiB", 1 << 20}, {"gibibytes", "GiB", 1 << 30},
		}),
		converter("data_rate", "network bandwidth", []unit{
			{"bits per second", "bps", 1}, {"megabits per second", "Mbps", 1e6}, {"gigabits per second", "Gbps", 1e9}, {"megabytes per second", "MB/s", 8e6},
		}),
		fallible("convert_temperature", "Convert a temperature between Celsius, Fahrenheit and Kelvin.", convertTemperature),
		measure("convert_fuel_economy", "Convert fuel economy from US miles per gallon (mpg) to liters per 100 km, or back.", "value", func(v float64) float64 { return 1e8 * gallon / mile / v }),
	}
}

func converter(quantity, phrase string, units []unit, aliases ...string) catalog.Tool {
	list := strings.Join(mapped(units, unit.label), ", ")
	tool := fallible("convert_"+quantity, "Convert "+phrase+" between "+list+".", func(in conversionArgs) (string, error) {
		var ends [2]unit
		for i, name := range []string{in.From, in.To} {
			at := slices.IndexFunc(units, func(u unit) bool { return u.isCalled(name) })
			if at < 0 {
				return "", catalog.Errorf("unknown unit %q; use one of: %s", name, list)
			}
			ends[i] = units[at]
		}
		return amount(in.Value*ends[0].size/ends[1].size, ends[1].name())
	})
	tool.Aliases = aliases
	return tool
}

func amount(x float64, unitName string) (string, error) {
	text, err := number(x)
	return text + " " + unitName, err
}

func (u unit) name() string {
	name, _, _ := strings.Cut(u.names, ",")
	return name
}

// label is the unit's name and first symbol, since people search by either.
func (u unit) label() string {
	if symbol, _, _ := strings.Cut(u.symbols, " "); symbol != "" {
		return u.name() + " (" + symbol + ")"
	}
	return u.name()
}

func (u unit) isCalled(name string) bool {
	return name == u.label() || slices.Contains(strings.Fields(u.symbols), name) || slices.Contains(mapped(strings.Split(u.names, ","), unitKey), unitKey(name))
}

// unitKey forgives case, separators, plurals and British spelling.
func unitKey(name string) string {
	words := strings.Fields(strings.NewReplacer("_", " ", "-", " ", "metre", "meter", "litre", "liter").Replace(strings.ToLower(name)))
	return strings.Join(mapped(words, func(w string) string { return strings.TrimSuffix(w, "s") }), " ")
}

type temperatureScale struct {
	name                string
	freezing, perKelvin float64
}

func scaleCalled(name string) (temperatureScale, error) {
	key := strings.TrimPrefix(strings.TrimPrefix(unitKey(name), "degree "), "°")
	for _, s := range []temperatureScale{{"Celsius", 0, 1}, {"Fahrenheit", 32, 1.8}, {"Kelvin", 273.15, 1}} {
		if key == unitKey(s.name) || strings.EqualFold(key, s.name[:1]) {
			return s, nil
		}
	}
	return temperatureScale{}, catalog.Errorf("unknown unit %q; use Celsius, Fahrenheit or Kelvin", name)
}

func convertTemperature(in conversionArgs) (string, error) {
	from, err := scaleCalled(in.From)
	if err != nil {
		return "", err
	}
	to, err := scaleCalled(in.To)
	if err != nil {
		return "", err
	}
	celsius := (in.Value - from.freezing) / from.perKelvin
	if celsius < -273.15-1e-9 {
		return "", catalog.Errorf("that is below absolute zero")
	}
	// Rounding hides the noise that the offsets leave near zero.
	return amount(math.Round((celsius*to.perKelvin+to.freezing)*1e9)/1e9, to.name)
}
