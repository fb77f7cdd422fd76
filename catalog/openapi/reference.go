package openapi

import (
	"errors"
	"fmt"
	"net/url"
	"os"
	"path"
	"slices"
	"strconv"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/toolcrib/toolcrib/internal/lazy"
	"github.com/toolcrib/toolcrib/internal/plain"
	"github.com/toolcrib/toolcrib/internal/textfile"
)

// A documentFile is the document's own file, or another that it refers to.
type documentFile struct {
	root gjson.Result
	err  error
	// anchors are the schemas that have an $anchor, once one has been looked for.
	anchors map[string]gjson.Result
}

var (
	// In compact JSON, these match a reference, and the references that a discriminator maps its values to.
	referenceMember = lazy.Regexp(`"\$ref":"(?:[^"\\]|\\.)*"`)
	mappingMember   = lazy.Regexp(`"discriminator":\{[^{}]*"mapping":\{[^{}]*\}`)
	mappedReference = lazy.Regexp(`:"(?:[^"\\]|\\.)*(?:[#/]|\.json|\.ya?ml)(?:[^"\\]|\\.)*"`)
	// otherFile matches the start of a reference that leaves its file.
	otherFile = lazy.Regexp(`"\$ref":"[^#]`)
)

// withReferencesFrom restates the references in the text of a file as if they stood in the
// document's own. Each target then has one spelling, wherever it is referred to.
func (d *document) withReferencesFrom(name, text string) string {
	if name == d.fileName && !otherFile().MatchString(text) {
		return text
	}
	restate := func(member string) string {
		lead, quoted, _ := strings.Cut(member, ":")
		target, fragment, _ := strings.Cut(gjson.Parse(quoted).Str, "#")
		switch address, err := url.Parse(target); {
		case err != nil || address.IsAbs() || path.IsAbs(target):
			return member
		case target == "":
			target = name
		default:
			target = path.Join(path.Dir(name), strings.ReplaceAll(address.Path, `\`, "/"))
		}
		if target == d.fileName {
			target = ""
		}
		return lead + ":" + plain.JSON(strings.TrimSuffix(target+"#"+fragment, "#"))
	}
	text = referenceMember().ReplaceAllStringFunc(text, restate)
	return mappingMember().ReplaceAllStringFunc(text, func(member string) string { return mappedReference().ReplaceAllStringFunc(member, restate) })
}

// file returns the file that a restated reference names, which is read once.
func (d *document) file(name string) *documentFile {
	if d.files[name] == nil {
		text, err := d.read(name)
		d.files[name] = &documentFile{root: gjson.Parse(d.withReferencesFrom(name, text)), err: err}
	}
	return d.files[name]
}

// read returns another file of the document as compact JSON. It must be in the document's folder, also by way of links.
func (d *document) read(name string) (string, error) {
	switch {
	case strings.Contains(name, ":") || path.IsAbs(name) || strings.HasPrefix(name, "../"):
		return "", errors.New("it points outside the document's folder, and is never fetched")
	case d.folder == "":
		return "", errors.New("it names another file, which is never fetched for a document that is given by its contents; load the document by its path")
	case !slices.Contains([]string{".json", ".yaml", ".yml"}, strings.ToLower(path.Ext(name))):
		return "", errors.New("it names a file that is not .json, .yaml or .yml")
	}
	folder, err := os.OpenRoot(d.folder)
	if err != nil {
		return "", err
	}
	defer folder.Close()
	info, err := folder.Stat(name)
	if err != nil {
		return "", err
	}
	if d.fileBytes += info.Size(); d.fileBytes > textfile.MaxBytes {
		return "", fmt.Errorf("the document's other files are together %w", textfile.ErrTooLarge)
	} else if !info.Mode().IsRegular() {
		return "", errors.New("it names no plain file")
	}
	data, err := folder.ReadFile(name)
	if err == nil {
		data, err = textfile.Decode(name, data)
	}
	if err != nil {
		return "", err
	}
	text, err := compactJSON(name, data)
	if err == nil && text == "" {
		err = errors.New("it names an empty file")
	}
	return text, err
}

var (
	pointerEscapes = strings.NewReplacer("~1", "/", "~0", "~")
	errNoTarget    = errors.New("it points to nothing")
)

// lookup returns what a reference points to.
func (d *document) lookup(ref string) (target gjson.Result, err error) {
	next := ref
	for range maxReferenceChain {
		if target, next, err = d.follow(next); next == "" {
			break
		}
	}
	if err != nil {
		return target, fmt.Errorf("$ref %s: %w", strconv.Quote(plain.Cut(ref, 200)), err)
	}
	return target, nil
}

// follow walks along a reference. If an object on the way is itself a reference,
// as a list of schemas in a file of its own is, it returns the reference to try next.
func (d *document) follow(ref string) (_ gjson.Result, next string, _ error) {
	name, fragment, _ := strings.Cut(ref, "#")
	f := d.file(name)
	if f.err != nil {
		return gjson.Result{}, "", f.err
	}
	if fragment != "" && fragment[0] != '/' {
		return f.anchor(fragment)
	}
	value := f.root
	for rest := fragment; rest != "" && rest != "/"; {
		walked := name + "#" + fragment[:len(fragment)-len(rest)]
		if d.containers[walked] == nil {
			d.containers[walked] = objectOf(value)
		}
		container := d.containers[walked]
		step, _, _ := strings.Cut(rest[1:], "/")
		key, err := url.PathUnescape(step)
		if err != nil {
			key = step
		}
		if value = container[pointerEscapes.Replace(key)]; !value.Exists() {
			if outer := container["$ref"].Str; outer != "" {
				file, pointer, _ := strings.Cut(outer, "#")
				next = file + "#" + pointer + rest
			}
			return value, next, errNoTarget
		}
		rest = rest[1+len(step):]
	}
	return value, "", nil
}

func (f *documentFile) anchor(name string) (_ gjson.Result, next string, _ error) {
	if f.anchors == nil {
		f.anchors = map[string]gjson.Result{}
		for queue := []gjson.Result{f.root}; len(queue) > 0; queue = queue[1:] {
			for key, value := range queue[0].ForEach {
				if key.Str == "$anchor" && value.Type == gjson.String {
					f.anchors[value.Str] = queue[0]
				} else if value.Type == gjson.JSON && strings.Contains(value.Raw, `"$anchor":`) {
					queue = append(queue, value)
				}
			}
		}
	}
	if target, found := f.anchors[name]; found {
		return target, "", nil
	}
	return gjson.Result{}, "", errNoTarget
}

// resolve returns the members of an object that may be a reference. Members
// beside a reference, such as a description, replace those of its target.
func (d *document) resolve(value gjson.Result) (object, error) {
	o := objectOf(value)
	for range maxReferenceChain {
		ref, isReference := o["$ref"]
		if !isReference {
			return o, nil
		}
		target, err := d.lookup(ref.Str)
		if err != nil {
			return nil, err
		}
		if d.work += len(target.Raw); d.work > maxWorkBytes {
			return nil, errTooMuchWork
		}
		delete(o, "$ref")
		for key, member := range objectOf(target) {
			if _, replaced := o[key]; !replaced {
				o[key] = member
			}
		}
	}
	return nil, fmt.Errorf("references go round in a circle, or past the limit of %d", maxReferenceChain)
}
