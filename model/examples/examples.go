// Package examples embeds ready-made scenarios.
package examples

import (
	"embed"
	"strings"

	"github.com/ttlsim/ttlsim/model"
)

//go:embed *.yaml
var files embed.FS

// An Example is a scenario file whose first line is a comment that describes it.
type Example struct {
	Name, About, Text string
}

// All returns the examples in order of name.
func All() []Example {
	entries, _ := files.ReadDir(".")
	var all []Example
	for _, entry := range entries {
		example, _ := Find(entry.Name())
		all = append(all, example)
	}
	return all
}

// Names returns each example's name.
func Names() []string {
	var names []string
	for _, example := range All() {
		names = append(names, example.Name)
	}
	return names
}

// Find returns the example of that name.
func Find(name string) (Example, bool) {
	name = strings.TrimSuffix(strings.ToLower(name), ".yaml")
	text, err := files.ReadFile(name + ".yaml")
	about, _, _ := strings.Cut(string(text), "\n")
	return Example{name, strings.TrimSpace(strings.TrimPrefix(about, "#")), string(text)}, err == nil
}

// Document reads the example.
func (e Example) Document() (*model.Document, error) {
	return model.Read(e.Name, strings.NewReader(e.Text))
}
