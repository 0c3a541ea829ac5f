package cli

import (
	"bufio"
	"bytes"
	"cmp"
	"context"
	"io"
	"os"
	"regexp"
	"runtime"
	"strings"

	"github.com/spf13/cobra"
	"golang.org/x/sync/errgroup"

	"github.com/ttlsim/ttlsim/plots"
	"github.com/ttlsim/ttlsim/plots/report"
)

// output is the flags that say where results go.
type output struct {
	format  string
	dir     string
	figures plots.Image
}

func (o *output) register(c *cobra.Command) {
	addChoice(c, &o.format, "format", "what to print", "text", "csv", "json")
	o.registerFolder(c)
}

func (o *output) registerFolder(c *cobra.Command) {
	c.Flags().StringVar(&o.dir, "out", "", "write the data, figures and report.html into this `folder`")
	_ = c.MarkFlagDirname("out") // the flag exists
	addChoice(c, &o.figures, "figures", "kind of image that --out writes", "png", "svg", "pdf")
	c.PreRunE = func(c *cobra.Command, _ []string) error {
		if !c.Flags().Changed("out") {
			return nil
		}
		return checkFolder(o.dir)
	}
}

type writer func(io.Writer) error

// A file is something that --out writes.
type file struct {
	name  string
	write writer
}

func textFile(name, text string) file {
	return file{name, func(w io.Writer) error { _, err := io.WriteString(w, text); return err }}
}

// findings is one command's results in each form.
type findings struct {
	report    func() *report.Report
	csv, json file
	more      []file
}

// emit prints the findings, and saves them if asked to.
func (o *output) emit(ctx context.Context, f findings) error {
	var r *report.Report
	if o.format == "text" || o.dir != "" {
		r = f.report()
		r.Command = commandLine()
	}
	stdout := bufio.NewWriter(os.Stdout)
	err := map[string]writer{"text": r.WriteText, "csv": f.csv.write, "json": f.json.write}[o.format](stdout)
	if err = cmp.Or(err, stdout.Flush()); o.dir == "" {
		return err
	}
	// The folder is still wanted if nobody is reading the output.
	return cmp.Or(o.save(ctx, r.Figures, append(f.more, f.csv, f.json, file{reportName, r.WriteHTML})), err)
}

func (o *output) save(ctx context.Context, figures []plots.Figure, files []file) error {
	for _, figure := range figures {
		files = append(files, file{figure.Name + "." + string(o.figures), func(w io.Writer) error {
			image, err := figure.Render(o.figures)
			if err == nil {
				_, err = w.Write(image)
			}
			return err
		}})
	}
	contents := make([]bytes.Buffer, len(files))
	var group errgroup.Group
	group.SetLimit(runtime.GOMAXPROCS(0))
	for i, f := range files {
		group.Go(func() error {
			if ctx.Err() != nil {
				return ctx.Err()
			}
			return f.write(&contents[i])
		})
	}
	if err := group.Wait(); err != nil {
		return err
	}
	byName := map[string][]byte{}
	for i, f := range files {
		byName[f.name] = contents[i].Bytes()
	}
	if err := writeFolder(ctx, o.dir, byName); err != nil {
		return err
	}
	note("wrote %d files to %s", len(files), o.dir)
	return nil
}

var plainWord = regexp.MustCompile(`^[\w@%+=:,./-]+$`)

// commandLine returns this command as it could be typed into a POSIX shell.
func commandLine() string { return shellWords(append([]string{"ttlsim"}, os.Args[1:]...)) }

func shellWords(words []string) string {
	quoted := make([]string, len(words))
	for i, word := range words {
		if quoted[i] = word; !plainWord.MatchString(word) {
			quoted[i] = "'" + strings.ReplaceAll(word, "'", `'\''`) + "'"
		}
	}
	return strings.Join(quoted, " ")
}
