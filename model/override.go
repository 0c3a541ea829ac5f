package model

import (
	"slices"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v4"

	"github.com/ttlsim/ttlsim/engine/config"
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
	value := &node{kind: yaml.ScalarNode, text: strings.TrimSpace(text), where: where}
	if value.text != "{n}" && strings.IndexAny(value.text, `{["'`) == 0 {
		var err error
		if value, err = parseYAML([]byte(text), func(int) string { return where }); err != nil {
			return nil, err
		}
	}
	return d.set(strings.TrimSpace(path), value)
}

// Get returns the value at a path as it was written, or "" if it was not.
func (d *Document) Get(path string) string {
	steps, err := d.resolve(path, "")
	n := d.root
	for _, step := range steps {
		if i, err := strconv.Atoi(step); err == nil && i >= 0 && i < len(n.items) {
			n = n.items[i]
		} else if n = n.get(step); n == nil {
			return ""
		}
	}
	if err != nil {
		return ""
	}
	return n.flow()
}

func (d *Document) set(path string, value *node) (*Document, error) {
	steps, err := d.resolve(path, value.where)
	if err != nil {
		return nil, err
	}
	root, err := d.root.with(steps, value)
	return &Document{Name: d.Name, Files: d.Files, root: root}, err
}

var bracketsToDots = strings.NewReplacer("[", ".", "]", "")

// resolve turns a path as users write it into steps from the root.
func (d *Document) resolve(path, where string) ([]string, error) {
	split := func(path string) []string { return strings.Split(fieldName(bracketsToDots.Replace(path)), ".") }
	steps := split(path)
	if _, ok := config.Find(fieldName(path)); ok {
		return []string{"config", fieldName(path)}, nil
	}
	choices := slices.Concat(scenarioFieldNames(), config.Names())
	if workloads := d.root.get("workloads"); workloads != nil {
		for i, w := range workloads.items {
			name := w.get("name")
			if name == nil {
				continue
			}
			for _, prefix := range []string{name.text + ".", "workloads." + name.text + ".", "workloads[" + name.text + "]."} {
				if rest, ok := strings.CutPrefix(path, prefix); ok && slices.Contains(workloadFieldNames(), split(rest)[0]) {
					return append([]string{"workloads", strconv.Itoa(i)}, split(rest)...), nil
				}
			}
			if slices.Contains(workloadFieldNames(), steps[0]) && !slices.Contains(scenarioFieldNames(), steps[0]) {
				return nil, Errorf(where, "say which workload, as in %s.%s", name.text, path)
			}
			for _, f := range workloadFieldNames() {
				choices = append(choices, name.text+"."+f)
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

// with returns a copy of n that has value at the path. One past a list's end appends to it.
func (n *node) with(steps []string, value *node) (*node, error) {
	if len(steps) == 0 {
		return value, nil
	}
	i, err := strconv.Atoi(steps[0])
	changed := node{kind: yaml.MappingNode, where: value.where}
	if n != nil && n.kind != yaml.ScalarNode {
		changed = *n
	} else if err == nil {
		changed.kind = yaml.SequenceNode
	}
	if changed.kind == yaml.SequenceNode {
		if err != nil || i < 0 || i > len(changed.items) {
			return nil, Errorf(value.where, "%q is not in the list, which has %d entries numbered from 0", steps[0], len(changed.items))
		}
		changed.items = append(slices.Clone(changed.items), nil)[:max(len(changed.items), i+1)]
		changed.items[i], err = changed.items[i].with(steps[1:], value)
		return &changed, err
	}
	changed.fields = slices.Clone(changed.fields)
	if i = changed.index(steps[0]); i < 0 {
		i = len(changed.fields)
		changed.fields = append(changed.fields, field{name: steps[0], where: value.where})
	}
	if len(steps) == 1 {
		changed.fields[i].where = value.where
	}
	changed.fields[i].value, err = changed.fields[i].value.with(steps[1:], value)
	return &changed, err
}
