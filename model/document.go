package model

import (
	"bytes"
	"encoding/json/jsontext"
	"encoding/json/v2"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"go.yaml.in/yaml/v4"
)

// Limits on a scenario file, far above real use.
const (
	MaxFileBytes = 1 << 20
	maxNodes     = 200_000 // once aliases are expanded
	maxDepth     = 32
)

// A Document is a scenario as it was written, plus any overrides. It is never changed: With
// returns a new one.
type Document struct {
	Name  string // the file or example
	Files Files  // nil if it may name none
	root  *node
}

// Title returns the name without any folders.
func (d *Document) Title() string { return filepath.Base(d.Name) }

// A node is a YAML value that remembers where it came from.
type node struct {
	kind   yaml.Kind
	text   string
	items  []*node
	fields []field
	where  string
}

type field struct {
	name  string
	where string
	value *node
}

func (n *node) get(name string) *node {
	if i := n.index(name); i >= 0 {
		return n.fields[i].value
	}
	return nil
}

func (n *node) index(name string) int {
	return slices.IndexFunc(n.fields, func(f field) bool { return fieldName(f.name) == fieldName(name) })
}

// fieldName forgives letter case, and underscores for hyphens.
func fieldName(typed string) string {
	return strings.ReplaceAll(strings.ToLower(strings.TrimSpace(typed)), "_", "-")
}

// Read reads a scenario. Errors call it name.
func Read(name string, r io.Reader) (*Document, error) {
	text, err := io.ReadAll(io.LimitReader(r, MaxFileBytes+1))
	if pathErr, ok := errors.AsType[*os.PathError](err); ok {
		err = pathErr.Err
	}
	switch {
	case err != nil:
		return nil, Errorf(name, "%v", err)
	case len(text) > MaxFileBytes:
		return nil, Errorf(name, "a scenario may be at most 1 MiB; is this the right file?")
	}
	root, err := parseYAML(text, func(line int) string { return fmt.Sprintf("%s:%d", name, max(line, 1)) })
	if err != nil {
		return nil, err
	}
	if root.kind != yaml.MappingNode {
		return nil, Errorf(root.where, `this is not a scenario, which has "duration:" and "workloads:"; "ttlsim examples needle" prints one`)
	}
	return &Document{Name: name, root: root}, nil
}

func parseYAML(text []byte, where func(line int) string) (*node, error) {
	var documents []yaml.Node
	for decoder := yaml.NewDecoder(bytes.NewReader(text)); ; {
		var doc yaml.Node
		err := decoder.Decode(&doc)
		if errors.Is(err, io.EOF) {
			break
		}
		if err != nil {
			return nil, syntaxError(err, where)
		}
		if len(doc.Content) > 0 && (doc.Content[0].Kind != yaml.ScalarNode || doc.Content[0].Value != "") {
			documents = append(documents, doc)
		}
	}
	switch len(documents) {
	case 0:
		return &node{kind: yaml.ScalarNode, where: where(1)}, nil
	case 1:
		c := converter{where: where}
		return c.convert(documents[0].Content[0], 0)
	}
	return nil, Errorf(where(documents[1].Line), `a second document starts here; keep one scenario to a file`)
}

func syntaxError(err error, where func(line int) string) error {
	e, ok := errors.AsType[*yaml.LoadError](err)
	if !ok {
		return Errorf(where(1), "this is not YAML: %v", err)
	}
	line, hint := e.Mark.Line, "check the indentation, and that each colon has a space after it"
	switch {
	case e.Stage == yaml.ReaderStage:
		hint = "save it as UTF-8 text"
	case strings.Contains(e.Message, "cannot start any token") || strings.Contains(e.Message, "tab"):
		hint = "indent with spaces, not tabs, and quote text that starts with a symbol"
	case strings.Contains(e.ContextMsg, "flow"):
		line, hint = e.ContextMark.Line, `close each { and [, and quote text that holds one, as in key: "user:{n}"`
	case strings.Contains(e.Message, "mapping values"):
		hint += ", and that any title line above starts with #"
	case e.ContextMark.Line > 0 && !strings.Contains(e.ContextMsg, "block"):
		line = e.ContextMark.Line
	}
	return Errorf(where(line), "this is not YAML (%s); %s", e.Message, hint)
}

type converter struct {
	where func(line int) string
	nodes int
}

func (c *converter) convert(y *yaml.Node, depth int) (*node, error) {
	n := &node{kind: y.Kind, text: strings.TrimSpace(y.Value), where: c.where(y.Line)}
	if c.nodes++; c.nodes > maxNodes || depth > maxDepth {
		return nil, Errorf(n.where, "too many or too deeply nested values; do aliases refer to each other?")
	}
	if y.Kind == yaml.AliasNode {
		return c.convert(y.Alias, depth+1)
	}
	if y.Tag == "!!null" {
		n.text = ""
	}
	for _, child := range y.Content {
		item, err := c.convert(child, depth+1)
		if err != nil {
			return nil, err
		}
		n.items = append(n.items, item)
	}
	if y.Kind == yaml.MappingNode {
		return n, n.pairUp()
	}
	return n, nil
}

// pairUp turns a mapping's alternating names and values into fields, and applies any << merge.
func (n *node) pairUp() error {
	var merged []field
	seen := map[string]bool{}
	for pair := range slices.Chunk(n.items, 2) {
		name, value := pair[0], pair[1]
		if name.text == "<<" {
			for _, source := range append(value.items, value) {
				merged = append(merged, source.fields...)
			}
			continue
		}
		if seen[fieldName(name.text)] {
			return Errorf(name.where, "%q is given twice; keep one", name.text)
		}
		seen[fieldName(name.text)] = true
		n.fields = append(n.fields, field{name.text, name.where, value})
	}
	for _, f := range merged {
		if !seen[fieldName(f.name)] {
			seen[fieldName(f.name)] = true
			n.fields = append(n.fields, f)
		}
	}
	n.items = nil
	return nil
}

// MarshalJSONTo writes the scenario as JSON, which is itself a scenario file.
func (d *Document) MarshalJSONTo(to *jsontext.Encoder) error { return d.root.MarshalJSONTo(to) }

func (n *node) MarshalJSONTo(to *jsontext.Encoder) error {
	switch n.kind {
	case yaml.MappingNode:
		err := to.WriteToken(jsontext.BeginObject)
		for _, f := range n.fields {
			err = errors.Join(err, to.WriteToken(jsontext.String(fieldName(f.name))), f.value.MarshalJSONTo(to))
		}
		return errors.Join(err, to.WriteToken(jsontext.EndObject))
	case yaml.SequenceNode:
		return json.MarshalEncode(to, n.items, json.FormatNilSliceAsNull(false))
	}
	if literal := jsontext.Value(n.text); strings.ContainsRune("0tf", rune(literal.Kind())) && literal.IsValid() {
		return to.WriteValue(literal)
	}
	return to.WriteToken(jsontext.String(n.text))
}

// YAML writes the scenario as a file, without its comments.
func (d *Document) YAML() string {
	text, _ := yaml.Dump(d.root.toYAML(0), yaml.WithIndent(2), yaml.WithCompactSeqIndent(false), yaml.WithLineWidth(-1))
	return string(text)
}

// flow writes a value on one line.
func (n *node) flow() string {
	text, _ := yaml.Dump(n.toYAML(2), yaml.WithLineWidth(-1))
	return strings.TrimSpace(string(text))
}

func (n *node) toYAML(depth int) *yaml.Node {
	y := &yaml.Node{Kind: n.kind, Value: n.text}
	if depth >= 2 && n.kind != yaml.ScalarNode {
		y.Style = yaml.FlowStyle
	}
	for _, item := range n.items {
		y.Content = append(y.Content, item.toYAML(depth+1))
	}
	for _, f := range n.fields {
		y.Content = append(y.Content, &yaml.Node{Kind: yaml.ScalarNode, Value: f.name}, f.value.toYAML(depth+1))
	}
	return y
}
