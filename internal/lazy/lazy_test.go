package lazy

import (
	"testing"

	"github.com/toolcrib/toolcrib/internal/testkit"
)

func TestAnExpressionIsCompiledOnce(t *testing.T) {
	digits := Regexp(`\d+`)
	first := digits()
	testkit.Equal(t, first.FindString("order 42"), "42", "match")
	testkit.Equal(t, digits() == first, true, "compiled once")
}

func TestAFaultyExpressionFailsEveryTestOfItsPackage(t *testing.T) {
	defer func() { testkit.Equal(t, recover() != nil, true, "panicked") }()
	Regexp(`(`)
}
