package model

import (
	"slices"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v4"

	"github.com/ttlsim/ttlsim/engine/config"
	"github.com/ttlsim/ttlsim/model/internal/yamldoc"
)

// With returns the document with some fields set. Each assignment is path=value, where the value
// is YAML and the path is a setting (hz), a scenario field (duration, scans.0.calls) or a
// workload's field (otp.ttl). Errors about an assignment start with flag and the assignment.
func (d *Document) With(flag string, assignments ...string) (*Document, error) {
	for _, assignment := range assignments {
		path, text, ok := strings.Cut(assignment, "=")
		where := strings.TrimSpace(flag + " " + assignment)
		if !ok || strings.TrimSpace(text) == "" {
			return nil, Errorf(where, "write name=value, such as hz=100 or otp.ttl=5s")
		}
		var err error
		if d, err = d.Set(where, path, text); err != nil {
			return nil, err
		}
	}
	return d, nil
}

// Set is With for one field. Errors about the value start with where.
func (d *Document) Set(where, path, text string) (*Document, error) {
	value := &yamldoc.Node{Kind: yaml.ScalarNode, Text: strings.TrimSpace(text), Where: where}
	if value.Text != "{n}" && strings.IndexAny(value.Text, `{["'`) == 0 {
		var err error
		if value, err = yamldoc.Parse([]byte(text), func(int) string { return where }); err != nil {
			return nil, asInputError(err)
		}
	}
	return d.set(strings.TrimSpace(path), value)
}

// Get returns the value at a path as it was written, or "" if it was not.
func (d *Document) Get(path string) string {
	steps, err := d.resolve(path, "")
	n := d.root
	for _, step := range steps {
		if i, err := strconv.Atoi(step); err == nil && i >= 0 && i < len(n.Items) {
			n = n.Items[i]
		} else if n = n.Get(step); n == nil {
			return ""
		}
	}
	if err != nil {
		return ""
	}
	return n.Flow()
}

func (d *Document) set(path string, value *yamldoc.Node) (*Document, error) {
	steps, err := d.resolve(path, value.Where)
	if err != nil {
		return nil, err
	}
	root, err := d.root.With(steps, value)
	return &Document{Name: d.Name, Files: d.Files, root: root}, asInputError(err)
}

var bracketsToDots = strings.NewReplacer("[", ".", "]", "")

// resolve turns a path as users write it into steps from the root.
func (d *Document) resolve(path, where string) ([]string, error) {
	split := func(path string) []string { return strings.Split(yamldoc.Plain(bracketsToDots.Replace(path)), ".") }
	steps := split(path)
	if _, ok := config.Find(yamldoc.Plain(path)); ok {
		return []string{"config", yamldoc.Plain(path)}, nil
	}
	choices := slices.Concat(scenarioFieldNames(), config.Names())
	if workloads := d.root.Get("workloads"); workloads != nil {
		for i, w := range workloads.Items {
			name := w.Get("name")
			if name == nil {
				continue
			}
			for _, prefix := range []string{name.Text + ".", "workloads." + name.Text + ".", "workloads[" + name.Text + "]."} {
				if rest, ok := strings.CutPrefix(path, prefix); ok && slices.Contains(workloadFieldNames(), split(rest)[0]) {
					return append([]string{"workloads", strconv.Itoa(i)}, split(rest)...), nil
				}
			}
			if slices.Contains(workloadFieldNames(), steps[0]) && !slices.Contains(scenarioFieldNames(), steps[0]) {
				return nil, Errorf(where, "say which workload, as in %s.%s", name.Text, path)
			}
			for _, f := range workloadFieldNames() {
				choices = append(choices, name.Text+"."+f)
			}
		}
	}
	if slices.Contains(scenarioFieldNames(), steps[0]) {
		return steps, nil
	}
	hint := Suggest(path, choices)
	if strings.HasPrefix(hint, "use") {
		hint = "name a setting (hz), a scenario field (duration) or a workload's field (NAME.ttl)"
	}
	return nil, Errorf(where, "unknown field %q; %s", path, hint)
}
