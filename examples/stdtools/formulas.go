package stdtools

import (
	"math"

	"github.com/toolcrib/toolcrib/catalog"
)

const degree = math.Pi / 180

func mathTools() []catalog.Tool {
	return []catalog.Tool{
		formula("add", "Add two numbers.", "a b", func(a, b float64) float64 { return a + b }),
		formula("subtract", "Subtract b from a to get their difference.", "a b", func(a, b float64) float64 { return a - b }),
		formula("multiply", "Multiply two numbers: a times b.", "a b", func(a, b float64) float64 { return a * b }),
		formula("divide", "Divide a by b to get the quotient.", "a b", func(a, b float64) float64 { return a / b }),
		formula("remainder", "Find the remainder (modulo) of a divided by b. It has the sign of a.", "a b", math.Mod),
		formula("power", "Raise a number to a power, such as squared or cubed.", "base exponent", math.Pow),
		formula("square_root", "Calculate the square root of a number.", "x", math.Sqrt),
		formula("cube_root", "Calculate the cube root of a number.", "x", math.Cbrt),
		measure("nth_root", "Calculate the nth root of a number that is not negative.", "x n", func(x, n float64) float64 { return math.Pow(x, 1/positive(n)) }),
		formula("reciprocal", "Calculate the reciprocal of a number, one over x.", "x", func(x float64) float64 { return 1 / x }),
		formula("absolute_value", "Get the absolute value of a number, its size without the sign.", "x", math.Abs),
		formula("floor", "Round a number down to a whole number.", "x", math.Floor),
		formula("ceiling", "Round a number up to a whole number.", "x", math.Ceil),
		formula("integer_part", "Drop the fraction of a number, rounding towards zero.", "x", math.Trunc),
		formula("round", "Round a number to some decimal places.", "x places", func(x, places float64) float64 {
			scale := math.Pow(10, math.Trunc(places))
			return math.Round(x*scale) / scale
		}),
		formula("clamp", "Limit a number to the range from low to high.", "x low high", func(x, low, high float64) float64 {
			if low > high {
				return math.NaN()
			}
			return min(max(x, low), high)
		}),
		formula("interpolate", "Interpolate linearly: find the value a fraction of the way from start to end.", "start end fraction", func(a, b, t float64) float64 { return a + (b-a)*t }),
		formula("exponential", "Calculate e raised to the power x.", "x", math.Exp),
		formula("natural_log", "Calculate the natural logarithm (ln) of a number.", "x", math.Log),
		formula("log10", "Calculate the common, base 10 logarithm of a number.", "x", math.Log10),
		formula("log2", "Calculate the binary, base 2 logarithm of a number.", "x", math.Log2),
		formula("logarithm", "Calculate the logarithm of a number in any base.", "x base", func(x, base float64) float64 { return math.Log(x) / math.Log(positive(base)) }),
		formula("sine", "Calculate the sine (sin) of an angle in degrees.", "degrees", sine),
		formula("cosine", "Calculate the cosine (cos) of an angle in degrees.", "degrees", cosine),
		formula("tangent", "Calculate the tangent (tan) of an angle in degrees.", "degrees", func(d float64) float64 { return sine(d) / cosine(d) }),
		formula("arcsine", "Find the angle in degrees that has this sine (asin).", "x", func(x float64) float64 { return math.Asin(x) / degree }),
		formula("arccosine", "Find the angle in degrees that has this cosine (acos).", "x", func(x float64) float64 { return math.Acos(x) / degree }),
		formula("arctangent", "Find the angle in degrees that has this tangent (atan).", "x", func(x float64) float64 { return math.Atan(x) / degree }),
		formula("sinh", "Calculate the hyperbolic sine of a number.", "x", math.Sinh),
		formula("cosh", "Calculate the hyperbolic cosine of a number.", "x", math.Cosh),
		formula("tanh", "Calculate the hyperbolic tangent of a number.", "x", math.Tanh),
		formula("gamma", "Evaluate the gamma function, which extends factorials to real numbers.", "x", math.Gamma),
		formula("erf", "Evaluate the Gauss error function.", "x", math.Erf),
		formula("sigmoid", "Evaluate the logistic sigmoid function.", "x", func(x float64) float64 { return 1 / (1 + math.Exp(-x)) }),
	}
}

func geometryTools() []catalog.Tool {
	return []catalog.Tool{
		measure("circle_area", "Calculate the area of a circle from its radius.", "radius", func(r float64) float64 { return math.Pi * r * r }),
		measure("circle_circumference", "Calculate the circumference of a circle, the distance around it.", "radius", func(r float64) float64 { return 2 * math.Pi * r }),
		measure("arc_length", "Calculate the length of a circular arc.", "radius degrees", func(r, d float64) float64 { return r * d * degree }),
		measure("ellipse_area", "Calculate the area of an ellipse or oval.", "semi_major_axis semi_minor_axis", func(a, b float64) float64 { return math.Pi * a * b }),
		measure("rectangle_area", "Calculate the area of a rectangle or square.", "width height", func(w, h float64) float64 { return w * h }),
		measure("rectangle_perimeter", "Calculate the perimeter of a rectangle or square.", "width height", func(w, h float64) float64 { return 2 * (w + h) }),
		measure("triangle_area", "Calculate the area of a triangle from its base and height.", "base height", func(b, h float64) float64 { return b * h / 2 }),
		measure("triangle_area_from_sides", "Calculate the area of a triangle from its three sides, by Heron's formula.", "a b c", func(a, b, c float64) float64 {
			s := (a + b + c) / 2
			return math.Sqrt(s * (s - a) * (s - b) * (s - c))
		}),
		measure("trapezoid_area", "Calculate the area of a trapezoid from its parallel sides and height.", "a b height", func(a, b, h float64) float64 { return (a + b) * h / 2 }),
		measure("hypotenuse", "Find the hypotenuse of a right triangle by the Pythagorean theorem.", "a b", math.Hypot),
		measure("sphere_volume", "Calculate the volume of a sphere or ball.", "radius", func(r float64) float64 { return 4 * math.Pi * r * r * r / 3 }),
		measure("sphere_surface_area", "Calculate the surface area of a sphere or ball.", "radius", func(r float64) float64 { return 4 * math.Pi * r * r }),
		measure("cylinder_volume", "Calculate the volume of a cylinder, such as a tank or pipe.", "radius height", func(r, h float64) float64 { return math.Pi * r * r * h }),
		measure("cylinder_surface_area", "Calculate the surface area of a closed cylinder.", "radius height", func(r, h float64) float64 { return 2 * math.Pi * r * (r + h) }),
		measure("cone_volume", "Calculate the volume of a cone.", "radius height", func(r, h float64) float64 { return math.Pi * r * r * h / 3 }),
		measure("box_volume", "Calculate the volume of a rectangular box or cube.", "length width height", func(l, w, h float64) float64 { return l * w * h }),
		measure("pyramid_volume", "Calculate the volume of a pyramid.", "base_area height", func(a, h float64) float64 { return a * h / 3 }),
		formula("point_distance", "Find the straight-line distance between two points in a plane.", "x1 y1 x2 y2", func(x1, y1, x2, y2 float64) float64 { return math.Hypot(x2-x1, y2-y1) }),
		formula("line_slope", "Find the slope of the line through two points.", "x1 y1 x2 y2", func(x1, y1, x2, y2 float64) float64 { return (y2 - y1) / (x2 - x1) }),
		formula("great_circle_distance", "Find the kilometers between two places on Earth from their latitude and longitude.", "lat1 lon1 lat2 lon2", haversine),
	}
}

func financeTools() []catalog.Tool {
	return []catalog.Tool{
		formula("percent_of", "Calculate a percentage of an amount, such as a tip on a bill.", "percent amount", func(p, a float64) float64 { return a * p / 100 }),
		formula("as_percent", "Find what percent one number is of another.", "part whole", func(p, w float64) float64 { return 100 * p / w }),
		formula("percent_change", "Calculate the percentage increase or decrease from an old value to a new one.", "old new", func(a, b float64) float64 { return 100 * (b - a) / math.Abs(a) }),
		measure("discounted_price", "Calculate the sale price after a percentage discount.", "price percent", func(p, d float64) float64 { return p * (100 - d) / 100 }),
		measure("price_with_tax", "Add sales tax or VAT to a net price.", "price tax_percent", func(p, t float64) float64 { return p * (100 + t) / 100 }),
		measure("price_before_tax", "Remove sales tax or VAT from a gross price.", "price tax_percent", func(p, t float64) float64 { return p * 100 / (100 + t) }),
		measure("profit_margin", "Calculate profit as a percentage of revenue.", "revenue cost", func(r, c float64) float64 { return 100 * (r - c) / r }),
		measure("break_even_units", "Find how many units must be sold to cover fixed costs.", "fixed_cost unit_price unit_cost", func(f, p, c float64) float64 { return f / positive(p-c) }),
		measure("simple_interest", "Calculate the simple interest earned on a principal.", "principal rate_percent years", func(p, r, y float64) float64 { return p * r * y / 100 }),
		measure("compound_interest", "Calculate the final balance of savings with interest compounded yearly.", "principal rate_percent years", func(p, r, y float64) float64 { return p * math.Pow(1+r/100, y) }),
		measure("present_value", "Discount a future amount of money to its value today.", "amount rate_percent years", func(a, r, y float64) float64 { return a / math.Pow(1+r/100, y) }),
		measure("loan_payment", "Calculate the monthly payment on a loan or mortgage.", "principal rate_percent years", loanPayment),
		measure("annual_growth_rate", "Calculate the compound annual growth rate (CAGR) in percent.", "start end years", func(a, b, y float64) float64 { return 100 * (math.Pow(b/a, 1/positive(y)) - 1) }),
		measure("doubling_time", "Find the years that an investment takes to double at a yearly rate.", "rate_percent", func(r float64) float64 { return math.Ln2 / math.Log1p(r/100) }),
		measure("yearly_depreciation", "Calculate the yearly straight-line depreciation of an asset.", "cost salvage_value years", func(c, s, y float64) float64 { return (c - s) / y }),
	}
}

// positive returns x, or NaN, which makes a whole formula undefined, if x is not above zero.
func positive(x float64) float64 {
	if x <= 0 {
		return math.NaN()
	}
	return x
}

// sine is exactly zero at multiples of 180 degrees, which math.Sin is not.
func sine(degrees float64) float64 {
	if math.Mod(degrees, 180) == 0 {
		return 0
	}
	return math.Sin(math.Mod(degrees, 360) * degree)
}

func cosine(degrees float64) float64 { return sine(math.Mod(degrees, 360) + 90) }

func haversine(lat1, lon1, lat2, lon2 float64) float64 {
	const earthRadiusKm = 6371
	if math.Abs(lat1) > 90 || math.Abs(lat2) > 90 {
		return math.NaN()
	}
	north, east := sine((lat2-lat1)/2), sine((lon2-lon1)/2)
	return 2 * earthRadiusKm * math.Asin(min(1, math.Sqrt(north*north+cosine(lat1)*cosine(lat2)*east*east)))
}

func loanPayment(principal, ratePercent, years float64) float64 {
	rate, months := ratePercent/1200, years*12
	if rate == 0 {
		return principal / months
	}
	return principal * rate / -math.Expm1(-months*math.Log1p(rate))
}
