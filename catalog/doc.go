// Package catalog holds an app's tools.
//
// Start with [Func], which makes a [Tool] from a typed Go function, and
// [NewBuilder], which gathers tools into an immutable [Catalog]. Each tool
// becomes an [Entry] with two names: its ID, "source/name", which people use
// in pins, hooks, cases and tuning, and its wire name, which the model sees.
//
// # Adding tools
//
// There are three ways to choose from. [Builder.Add] is for the app's own tools, [Builder.Import] for tools that someone
// else named, and [Builder.Include] for another catalog. [Builder.AddAll] adds several, and [Builder.ImportFile] and its
// variants import a file.
//
// # For adapters
//
// An app needs none of these, which serve code that makes a source, a toolset or an editor: [Builder.ImportNamed],
// [Builder.Skip], [Builder.Instruct], [Builder.MarkUnavailable], [Builder.SuggestRemedy], [Catalog.Guard],
// [Catalog.Unavailable], [Catalog.Remedies], [Catalog.Nearest], [Catalog.Tuning], [Entry.WithHandler], [Entry.Hints],
// [Entry.Generated], [Entry.Returns], [Entry.Correct], [Entry.Details], [Result.Fit], [Result.WithMCP], [Filter.Allows]
// and [MergeTuning].
//
// # Wire names
//
// A wire name is 1 to 64 ASCII letters, digits, '_' and '-', and starts with a
// letter or '_'. It depends on the tool alone:
//
//  1. A tool given to [Builder.Add] keeps its name, which must be legal.
//  2. An imported tool is called source__name, or just name if it has no source.
//  3. If that is not legal, each run of other characters becomes '_', the source
//     and then the name are cut to fit, and '_' and six hex digits of the
//     SHA-256 of the ID are appended.
//
// [Builder.ImportNamed] is the exception: it keeps the name that it is given.
//
// A clash is reported and never renames another tool. The names request_tools,
// call_tool and call_read_tool, and names that start with toolcrib_, are
// reserved. No tool can be imported into the source toolcrib.
//
// # Schemas
//
// [Builder.Build] rewrites each schema once, as compact JSON Schema 2020-12 with its key order kept. Calls are validated
// against every constraint of the original, also those that the model cannot be shown.
//
//   - A missing schema, root type, properties or items is added.
//   - With oneOf, anyOf, allOf, $ref, not or if at the root, the branches' properties are merged.
//   - Types such as dict, float, str and any become JSON's, and a number's enum loses its quotes.
//   - Tuple items, a boolean exclusiveMinimum, and required: true on a property get their 2020-12 forms.
//   - $schema and malformed annotations are left out.
//   - A malformed constraint, a root that is no object, or a $ref that leaves the schema refuses the tool. Nothing is ever fetched.
package catalog
