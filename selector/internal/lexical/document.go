package lexical

// Field is a part of a tool's text. Package selector has the same values in the same order, and documents them.
type Field uint8

// The fields. Those that name a tool come first, then those that say what it does, and then what it takes.
const (
	FieldName Field = iota
	FieldAlias
	FieldTag
	FieldDescription
	FieldExample
	FieldParameter
	FieldParameterText
	FieldSourceText
	NumFields
)

// String returns the field's name as a [Reason] reports it.
func (f Field) String() string {
	names := [NumFields]string{"name", "alias", "tag", "description", "example", "parameter", "parameter text", "source text"}
	if f >= NumFields {
		return "unknown field"
	}
	return names[f]
}

// Weight returns what a word counts for in this field, where one in the description counts 1.
func (f Field) Weight() float32 {
	return [NumFields]float32{
		FieldName: 3, FieldAlias: 3, FieldTag: 1.5, FieldDescription: 1,
		FieldExample: 0.5, FieldParameter: 0.7, FieldParameterText: 0.5, FieldSourceText: 0.3,
	}[f]
}

// A Document holds the pieces of text in each field of one tool.
type Document = [NumFields][]string

// fieldSet has one bit for each [Field].
type fieldSet uint8

const (
	// namingFields are the fields that a tool is called by.
	namingFields = 1<<FieldName | 1<<FieldAlias
	// purposeFields are the fields that say what a tool does, as opposed to what it takes.
	purposeFields = 1<<FieldParameter - 1
)
