package stdtools

import (
	"cmp"
	"math"
	"math/big"
	"math/bits"
	"slices"
	"strconv"
	"strings"

	"github.com/toolcrib/toolcrib/catalog"
)

const (
	maxFactored = 1e12 // trial division takes a million steps
	maxCounted  = 1000 // 1000! has 2,568 digits
)

type integerArgs struct {
	N int64 `json:"n"`
}

type integerPairArgs struct {
	A int64 `json:"a"`
	B int64 `json:"b"`
}

type choiceArgs struct {
	N int64 `json:"n"`
	K int64 `json:"k"`
}

type modPowerArgs struct {
	Base     int64 `json:"base"`
	Exponent int64 `json:"exponent"`
	Modulus  int64 `json:"modulus"`
}

type baseArgs struct {
	Digits   string `json:"digits"`
	FromBase int64  `json:"from_base"`
	ToBase   int64  `json:"to_base"`
}

func integerTools() []catalog.Tool {
	return []catalog.Tool{
		integer("is_prime", "Check whether a number is prime.", 0, math.MaxInt64, isPrime),
		integer("next_prime", "Find the first prime greater than a number.", 0, 1e18, nextPrime),
		integer("prime_factors", "Factorize a number into its prime factors.", 2, maxFactored, primeFactors),
		integer("divisors", "List every number that divides a number evenly.", 1, maxFactored, divisors),
		integer("totient", "Count the numbers up to n that are coprime with it (Euler's phi).", 1, maxFactored, totient),
		integer("is_perfect_square", "Check whether a number is a perfect square.", 0, math.MaxInt64, func(n int64) bool {
			root := new(big.Int).Sqrt(big.NewInt(n)).Int64()
			return root*root == n
		}),
		integer("factorial", "Calculate the factorial of a number, n!, exactly.", 0, maxCounted, func(n int64) *big.Int { return new(big.Int).MulRange(1, n) }),
		integer("fibonacci", "Get the nth Fibonacci number.", 0, maxCounted, fibonacci),
		integer("digit_sum", "Add up the digits of a number.", 0, math.MaxInt64, func(n int64) (s int64) {
			for ; n > 0; n /= 10 {
				s += n % 10
			}
			return s
		}),
		integer("count_set_bits", "Count the one bits in a number (population count).", 0, math.MaxInt64, func(n int64) int { return bits.OnesCount64(uint64(n)) }),
		integer("bit_length", "Find how many bits are needed to store a number.", 0, math.MaxInt64, func(n int64) int { return bits.Len64(uint64(n)) }),
		integer("to_roman", "Write a number in Roman numerals.", 1, maxRoman, toRoman),
		parser("from_roman", "Read Roman numerals as an ordinary number.", fromRoman),
		total("to_binary", "Write a decimal number in binary.", func(in integerArgs) string { return strconv.FormatInt(in.N, 2) }),
		total("to_hexadecimal", "Write a decimal number in hexadecimal.", func(in integerArgs) string { return strconv.FormatInt(in.N, 16) }),
		fallible("convert_base", "Convert a whole number from one base (radix) to another, such as binary or hex to decimal.", convertBase),
		total("gcd", "Find the greatest common divisor (highest common factor) of two numbers.", gcd),
		total("lcm", "Find the least common multiple of two numbers.", lcm),
		fallible("simplify_fraction", "Reduce the fraction a/b to its lowest terms.", func(in integerPairArgs) (string, error) {
			if in.B == 0 {
				return "", catalog.Errorf("b must not be zero")
			}
			return new(big.Rat).SetFrac(big.NewInt(in.A), big.NewInt(in.B)).RatString(), nil
		}),
		total("bitwise_and", "Calculate the bitwise AND of two integers.", func(in integerPairArgs) int64 { return in.A & in.B }),
		total("bitwise_or", "Calculate the bitwise OR of two integers.", func(in integerPairArgs) int64 { return in.A | in.B }),
		total("bitwise_xor", "Calculate the bitwise XOR (exclusive or) of two integers.", func(in integerPairArgs) int64 { return in.A ^ in.B }),
		choice("combinations", "Count the ways to choose k of n items in any order (binomial coefficient).", (*big.Int).Binomial),
		choice("permutations", "Count the ordered arrangements of k out of n items.", func(z *big.Int, n, k int64) *big.Int { return z.MulRange(n-k+1, n) }),
		fallible("modular_power", "Raise a number to a power modulo another number.", func(in modPowerArgs) (*big.Int, error) {
			if in.Exponent < 0 || in.Modulus < 1 {
				return nil, catalog.Errorf("exponent must be at least 0, and modulus at least 1")
			}
			return new(big.Int).Exp(big.NewInt(in.Base), big.NewInt(in.Exponent), big.NewInt(in.Modulus)), nil
		}),
	}
}

// integer makes a tool from a function of the integers from low to high.
func integer[Out any](name, description string, low, high int64, fn func(int64) Out) catalog.Tool {
	return fallible(name, description, func(in integerArgs) (out Out, err error) {
		if err := within("n", in.N, low, high); err != nil {
			return out, err
		}
		return fn(in.N), nil
	})
}

func choice(name, description string, fn func(z *big.Int, n, k int64) *big.Int) catalog.Tool {
	return fallible(name, description, func(in choiceArgs) (*big.Int, error) {
		if err := cmp.Or(within("n", in.N, 0, maxCounted), within("k", in.K, 0, in.N)); err != nil {
			return nil, err
		}
		return fn(new(big.Int), in.N, in.K), nil
	})
}

// isPrime is exact: ProbablyPrime makes no mistake below 2⁶⁴.
func isPrime(n int64) bool { return big.NewInt(n).ProbablyPrime(0) }

func nextPrime(n int64) int64 {
	n++
	for !isPrime(n) {
		n++
	}
	return n
}

func primeFactors(n int64) (factors []int64) {
	for p := int64(2); p*p <= n; p++ {
		for ; n%p == 0; n /= p {
			factors = append(factors, p)
		}
	}
	if n > 1 {
		factors = append(factors, n)
	}
	return factors
}

func divisors(n int64) (found []int64) {
	for d := int64(1); d*d <= n; d++ {
		if n%d == 0 {
			found = append(found, d, n/d)
		}
	}
	slices.Sort(found)
	return slices.Compact(found)
}

func totient(n int64) int64 {
	for _, p := range slices.Compact(primeFactors(n)) {
		n -= n / p
	}
	return n
}

func fibonacci(n int64) *big.Int {
	a, b := big.NewInt(0), big.NewInt(1)
	for range n {
		a, b = b, a.Add(a, b)
	}
	return a
}

func gcd(in integerPairArgs) *big.Int {
	return new(big.Int).GCD(nil, nil, big.NewInt(in.A), big.NewInt(in.B))
}

func lcm(in integerPairArgs) *big.Int {
	z := new(big.Int).Mul(big.NewInt(in.A), big.NewInt(in.B))
	if z.Sign() == 0 {
		return z
	}
	return z.Div(z.Abs(z), gcd(in))
}

func convertBase(in baseArgs) (string, error) {
	if err := cmp.Or(within("from_base", in.FromBase, 2, 36), within("to_base", in.ToBase, 2, 36)); err != nil {
		return "", err
	}
	n, ok := new(big.Int).SetString(in.Digits, int(in.FromBase))
	if !ok {
		return "", catalog.Errorf("%q is not a number in base %d; give digits only, with no prefix", in.Digits, in.FromBase)
	}
	return n.Text(int(in.ToBase)), nil
}

const maxRoman = 3999

func toRoman(n int64) string {
	symbols := [...]string{"M", "CM", "D", "CD", "C", "XC", "L", "XL", "X", "IX", "V", "IV", "I"}
	var b strings.Builder
	for i, value := range [...]int64{1000, 900, 500, 400, 100, 90, 50, 40, 10, 9, 5, 4, 1} {
		for ; n >= value; n -= value {
			b.WriteString(symbols[i])
		}
	}
	return b.String()
}

// fromRoman searches, so that it accepts exactly what toRoman writes.
func fromRoman(text string) (int64, error) {
	for n := int64(1); n <= maxRoman; n++ {
		if strings.EqualFold(toRoman(n), text) {
			return n, nil
		}
	}
	return 0, catalog.Errorf("%q is not a Roman numeral", text)
}
