package yamldoc

import (
	"encoding/json/jsontext"
	"encoding/json/v2"
	"errors"
	"strings"

	"go.yaml.in/yaml/v4"
)

// MarshalJSONTo writes the value as JSON.
func (n *Node) MarshalJSONTo(to *jsontext.Encoder) error {
	switch n.Kind {
	case yaml.MappingNode:
		err := to.WriteToken(jsontext.BeginObject)
		for _, f := range n.Fields {
			err = errors.Join(err, to.WriteToken(jsontext.String(Plain(f.Name))), f.Value.MarshalJSONTo(to))
		}
		return errors.Join(err, to.WriteToken(jsontext.EndObject))
	case yaml.SequenceNode:
		return json.MarshalEncode(to, n.Items, json.FormatNilSliceAsNull(false))
	}
	if literal := jsontext.Value(n.Text); strings.ContainsRune("0tf", rune(literal.Kind())) && literal.IsValid() {
		return to.WriteValue(literal)
	}
	return to.WriteToken(jsontext.String(n.Text))
}

// YAML writes the value as a file, without its comments.
func (n *Node) YAML() string {
	text, _ := yaml.Dump(n.toYAML(0), yaml.WithIndent(2), yaml.WithCompactSeqIndent(false), yaml.WithLineWidth(-1))
	return string(text)
}

// Flow writes a value on one line.
func (n *Node) Flow() string {
	text, _ := yaml.Dump(n.toYAML(2), yaml.WithLineWidth(-1))
	return strings.TrimSpace(string(text))
}

func (n *Node) toYAML(depth int) *yaml.Node {
	y := &yaml.Node{Kind: n.Kind, Value: n.Text}
	if depth >= 2 && n.Kind != yaml.ScalarNode {
		y.Style = yaml.FlowStyle
	}
	for _, item := range n.Items {
		y.Content = append(y.Content, item.toYAML(depth+1))
	}
	for _, f := range n.Fields {
		y.Content = append(y.Content, &yaml.Node{Kind: yaml.ScalarNode, Value: f.Name}, f.Value.toYAML(depth+1))
	}
	return y
}
