package report

import (
	"fmt"
	"strings"

	"github.com/ttlsim/ttlsim/plots"
)

// A Section is one step of a story.
type Section struct {
	Title  string
	Blocks []Block
}

// A Block is a paragraph, some lines shown as they are, or a figure.
type Block struct {
	Text   string
	Lines  []string
	Figure *plots.Figure
}

// Text writes the section for a terminal, where there are no figures.
func (s Section) Text() string {
	var text strings.Builder
	text.WriteString(s.Title + "\n" + strings.Repeat("-", len(s.Title)) + "\n")
	for _, b := range s.Blocks {
		switch {
		case b.Text != "":
			text.WriteString(Wrap(b.Text, "") + "\n\n")
		case b.Lines != nil:
			text.WriteString("    " + strings.Join(b.Lines, "\n    ") + "\n\n")
		}
	}
	return text.String()
}

// Markdown writes a story whose figures are image files beside it.
func (r *Report) Markdown(format plots.Image) string {
	var text strings.Builder
	text.WriteString("# " + r.Title + "\n\n" + Wrap(strings.Join(r.Verdict, " "), "") + "\n")
	for _, s := range r.Sections {
		text.WriteString("\n## " + s.Title + "\n")
		for _, b := range s.Blocks {
			switch {
			case b.Text != "":
				text.WriteString("\n" + Wrap(b.Text, "") + "\n")
			case b.Lines != nil:
				text.WriteString("\n```text\n" + strings.Join(b.Lines, "\n") + "\n```\n")
			default:
				text.WriteString(fmt.Sprintf("\n![%s](%s.%s)\n", b.Figure.Title, b.Figure.Name, format))
			}
		}
	}
	return text.String() + "\nEvery number here was computed by `" + r.Command + "`.\n"
}
