package gen

import (
	"go/types"
	"slices"
	"strings"

	"github.com/toolcrib/toolcrib/internal/goschema"
	"github.com/toolcrib/toolcrib/internal/lazy"
)

// A form is the way in which the model gives a value of some Go type.
type form int

const (
	formAsIs     form = iota // catalog.Func reads the type itself
	formAny                  // any JSON, in which a whole number becomes an integer
	formScalar               // a number, string or boolean, converted to a type that has its own UnmarshalJSON
	formDuration             // text such as "90s"
	formURL                  // text
	formTime                 // a time.Time, put in a type that only wraps one
	formStruct               // a generated struct that has the tags which the original lacks
	formOptional             // the value that a type such as OptString holds, put in by its constructor
	formPointer
	formSlice
	formArray
	formMap
	formNone // there is no way
)

func formOf(t types.Type) form {
	switch {
	case is(t, "time.Duration"):
		return formDuration
	case is(t, "net/url.URL"):
		return formURL
	case isPointer(t):
		return formPointer
	case constructorOf(t) != nil:
		return formOptional
	case wrapsTime(t):
		return formTime
	case isPlainNullable(t), isUUID(t):
		return formAsIs
	case isMachinery(t) || isContext(t):
		return formNone
	case is(t, "encoding/json.RawMessage"), !types.IsInterface(t) && (hasMethod(t, "UnmarshalText") || describesItself(t)):
		return formAsIs
	}
	switch u := t.Underlying().(type) {
	case *types.Basic:
		if u.Info()&(types.IsBoolean|types.IsInteger|types.IsFloat|types.IsString) == 0 || u.Kind() == types.Uintptr {
			return formNone
		} else if hasMethod(t, "UnmarshalJSON") {
			return formScalar
		}
		return formAsIs
	case *types.Interface:
		if u.Empty() {
			return formAny
		}
	case *types.Struct:
		return formStruct
	case *types.Slice:
		return formSlice
	case *types.Array:
		return formArray
	case *types.Map:
		return formMap
	}
	return formNone
}

// isMachinery reports whether t is a struct such as http.Client, which has exported fields but is no data.
func isMachinery(t types.Type) bool {
	_, isStruct := t.Underlying().(*types.Struct)
	name := nameOf(t)
	return isStruct && name != nil && slices.Contains([]string{"net/http", "crypto/tls", "os", "os/exec", "sync"}, name.Pkg().Path())
}

// isContext reports whether t has the methods of a context, as those of web frameworks do.
func isContext(t types.Type) bool {
	return hasMethod(t, "Deadline") && hasMethod(t, "Done") && hasMethod(t, "Err") && hasMethod(t, "Value")
}

// wrapsTime reports whether t is defined as a time.Time, or only embeds one. Which format its own UnmarshalJSON reads is unknown.
func wrapsTime(t types.Type) bool {
	s, ok := t.Underlying().(*types.Struct)
	if !ok || s.NumFields() == 0 || is(t, "time.Time") || describesItself(t) {
		return false
	}
	first := s.Field(0)
	return first.Name() == "wall" && first.Pkg().Path() == "time" && !hasMethod(t, "UnmarshalText") ||
		s.NumFields() == 1 && first.Embedded() && first.Name() == "Time" && is(first.Type(), "time.Time")
}

var optionalName = lazy.Regexp(`^(Opt|Optional|Nil|Nullable)([A-Z]|$)`)

// constructorOf returns the function that puts a value in a type such as OptString or Nullable[T], or nil if t is none.
// Such a type notes by itself that it is set, and a value that is only copied to its field is never sent.
func constructorOf(t types.Type) *types.Func {
	name := nameOf(t)
	if name == nil || name.Pkg() == nil || !optionalName().MatchString(name.Name()) {
		return nil
	}
	for _, suffix := range []string{"", "WithValue"} {
		if f, ok := name.Pkg().Scope().Lookup("New" + name.Name() + suffix).(*types.Func); ok {
			s := f.Signature()
			if s.Params().Len() == 1 && !s.Variadic() && s.Results().Len() == 1 && nameOf(pointee(s.Results().At(0).Type())) == name && s.TypeParams().Len() <= 1 {
				return f
			}
		}
	}
	return nil
}

// mayBeUnset reports whether t is such a type, and is there so that its value can be left out.
func mayBeUnset(t types.Type) bool {
	return formOf(t) == formOptional && strings.HasPrefix(nameOf(t).Name(), "Opt")
}

const validField = "Valid"

// isNullable reports whether t is a value with a flag that says whether it is set, such as sql.NullString.
func isNullable(t types.Type) bool {
	_, isStruct := t.Underlying().(*types.Struct)
	flag, _, _ := types.LookupFieldOrMethod(t, true, nil, validField)
	return isStruct && flag != nil && types.Identical(flag.Type(), types.Typ[types.Bool]) && nameOf(t) != nil &&
		(hasMethod(t, "Scan") || strings.HasPrefix(nameOf(t).Name(), "Null"))
}

// payloadOf returns the fields of a nullable type beside its flag.
func payloadOf(t types.Type) (payload []*types.Var) {
	for field := range t.Underlying().(*types.Struct).Fields() {
		if field.Embedded() && isNullable(field.Type()) {
			payload = append(payload, payloadOf(field.Type())...)
		} else if field.Exported() && field.Name() != validField {
			payload = append(payload, field)
		}
	}
	return payload
}

// isPlainNullable reports whether t is a nullable type that catalog.Func is sure to read. Any other gets a stand-in that sets its flag.
func isPlainNullable(t types.Type) bool {
	if !isNullable(t) || len(payloadOf(t)) == 0 {
		return false
	}
	payload := payloadOf(t)
	first := pointee(payload[0].Type())
	_, isScalar := first.Underlying().(*types.Basic)
	if hasMethod(t, "UnmarshalJSON") && len(payload) > 1 {
		return is(first, "time.Time") || is(first, "math/big.Int")
	}
	return isSixteenBytes(first) || !slices.ContainsFunc(payload, func(field *types.Var) bool { return formOf(field.Type()) != formAsIs }) &&
		(isScalar || !hasMethod(t, "UnmarshalJSON") || is(first, "time.Time"))
}

func isSixteenBytes(t types.Type) bool {
	return types.Identical(t.Underlying(), types.NewArray(types.Typ[types.Byte], 16))
}

// isUUID reports whether t is a UUID that is no more than its bytes, which catalog.Func reads from text.
func isUUID(t types.Type) bool {
	return isSixteenBytes(t) && nameOf(t) != nil && goschema.IsUUIDName(nameOf(t).Name()) && !hasMethod(t, "UnmarshalJSON")
}

// describesItself reports whether t has a method that catalog.Func takes its schema from.
func describesItself(t types.Type) bool {
	return hasMethod(t, "JSONSchema", "JSONSchemaAlias", "JSONSchemaExtend")
}

// elementOf returns the type that a pointer, container or optional value holds.
func elementOf(t types.Type) types.Type {
	if constructor := constructorOf(t); constructor != nil {
		if arguments := types.Unalias(t).(*types.Named).TypeArgs(); arguments.Len() == 1 {
			return arguments.At(0)
		}
		return pointee(constructor.Signature().Params().At(0).Type())
	}
	return t.Underlying().(interface{ Elem() types.Type }).Elem()
}

func isContainer(t types.Type) bool {
	return slices.Contains([]form{formSlice, formArray, formMap}, formOf(t))
}
