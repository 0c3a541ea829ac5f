// Package report puts results into words and tables, once, for both the terminal and HTML.
package report

import (
	"fmt"
	"io"
	"math"
	"slices"
	"strings"

	"github.com/mattn/go-runewidth"

	"github.com/ttlsim/ttlsim/plots"
	"github.com/ttlsim/ttlsim/plots/human"
)

// A Report is a command's findings, in the order in which they are told.
type Report struct {
	Title   string
	Answer  []string       // a sentence, after any warning about it
	Reasons []string       // a paragraph each
	Figures []plots.Figure // the first goes with the reasons, and the rest with the detail
	Actions []Listing      // what to do

	Assumptions []string
	Background  []string // assumptions that hold for every run; only in HTML

	Details  []string
	Tables   []Table
	Listings []Listing
	Sections []Section // of a lesson

	Scenario string // YAML
	Command  string // that reproduces it
	OneSheet bool   // it is printed small, to be handed on
}

// A Rerun writes the command line that gives a report's scenario, with any further changes, to another command.
type Rerun func(command string, set ...string) string

// A Table's first column names its rows.
type Table struct {
	Title  string
	Header []string // may be nil
	Rows   [][]string
	Words  int       // how many of the last columns are prose, and not numbers
	Bars   []float64 // if set, each row ends in a bar of this length, from 0 to 1
}

// A Listing is lines to copy.
type Listing struct {
	Title string
	Lines []string
}

func (r *Report) say(format string, args ...any) {
	r.Reasons = append(r.Reasons, fmt.Sprintf(format, args...))
}

// aside returns what some calls say, for a part of the report other than its reasons.
func (r *Report) aside(calls ...func()) (said []string) {
	reasons := r.Reasons
	r.Reasons = nil
	for _, call := range calls {
		call()
	}
	said, r.Reasons = r.Reasons, reasons
	return said
}

// answer takes the first of the reasons for the answer.
func (r *Report) answer() { r.Answer, r.Reasons = append(r.Answer, r.Reasons[0]), r.Reasons[1:] }

func (r *Report) advise(title string, lines ...string) {
	r.Actions = append(r.Actions, Listing{title, lines})
}

const lineWidth = 96

// WriteText writes the report for a terminal.
func (r *Report) WriteText(w io.Writer) error {
	_, err := io.WriteString(w, human.Printable(r.text()))
	return err
}

func (r *Report) text() string {
	blocks := []string{r.Title + "\n"}
	paragraphs := func(bullet string, texts []string) {
		var block strings.Builder
		for _, text := range texts {
			block.WriteString(Wrap(bullet+text, strings.Repeat(" ", len(bullet))) + "\n")
		}
		if len(texts) > 0 {
			blocks = append(blocks, block.String())
		}
	}
	listings := func(listings []Listing) {
		for _, l := range listings {
			blocks = append(blocks, strings.Join(append([]string{Wrap(l.Title, "")}, l.Lines...), "\n  ")+"\n")
		}
	}
	paragraphs("", r.Answer)
	paragraphs("", r.Reasons)
	listings(r.Actions)
	paragraphs("- ", r.Assumptions)
	paragraphs("", r.Details)
	for _, t := range r.Tables {
		blocks = append(blocks, t.Text())
	}
	listings(r.Listings)
	for _, s := range r.Sections {
		blocks = append(blocks, s.Text())
	}
	return strings.Join(blocks, "\n")
}

// Wrap breaks a paragraph into lines, and indents all but the first.
func Wrap(paragraph, indent string) string { return wrapAt(lineWidth, paragraph, indent) }

func wrapAt(lineWidth int, paragraph, indent string) string {
	var b strings.Builder
	column := 0
	for i, word := range strings.Fields(paragraph) {
		width := runewidth.StringWidth(word)
		if i > 0 && column+1+width > lineWidth {
			b.WriteString("\n" + indent)
			column = len(indent)
		} else if i > 0 {
			b.WriteByte(' ')
			column++
		}
		b.WriteString(word)
		column += width
	}
	return b.String()
}

// Numeric reports whether a column holds numbers, which align to the right.
func (t Table) Numeric(column int) bool {
	return t.Header != nil && column > 0 && column < len(t.Header)-t.Words
}

// Text lays the table out in columns.
func (t Table) Text() string {
	var b strings.Builder
	if t.Title != "" {
		b.WriteString(t.Title + "\n")
	}
	rows := t.Rows
	if t.Header != nil {
		rows = append([][]string{t.Header}, rows...)
	}
	widths := map[int]int{}
	for _, row := range rows {
		for i, cell := range row {
			widths[i] = max(widths[i], runewidth.StringWidth(cell))
		}
	}
	for n, row := range rows {
		var line strings.Builder
		for i, cell := range row {
			if t.Numeric(i) {
				line.WriteString("  " + runewidth.FillLeft(cell, widths[i]))
			} else {
				line.WriteString("  " + runewidth.FillRight(cell, widths[i]))
			}
		}
		if n -= len(rows) - len(t.Bars); n >= 0 {
			line.WriteString("  " + strings.Repeat("#", int(math.Round(40*t.Bars[n]))))
		}
		b.WriteString(strings.TrimRight(line.String(), " ") + "\n")
	}
	return b.String()
}

// without drops a column in which every cell is the same dull value.
func (t Table) without(column, dull string) Table {
	i := slices.Index(t.Header, column)
	if !slices.ContainsFunc(t.Rows, func(row []string) bool { return row[i] != dull && row[i] != "" }) {
		t.Header = slices.Delete(t.Header, i, i+1)
		for n := range t.Rows {
			t.Rows[n] = slices.Delete(t.Rows[n], i, i+1)
		}
	}
	return t
}
