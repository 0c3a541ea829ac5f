package report

import (
	_ "embed"
	"encoding/base64"
	"html/template"
	"io"

	"github.com/ttlsim/ttlsim/plots"
)

//go:embed report.html
var pageText string

// WriteHTML writes the report as one page that needs no other file and runs no script.
func (r *Report) WriteHTML(w io.Writer) error {
	page, err := template.New("report").Funcs(template.FuncMap{"image": image}).Parse(pageText)
	if err != nil {
		return err
	}
	return page.Execute(w, r)
}

func image(f plots.Figure) (template.URL, error) {
	svg, err := f.Render(plots.SVG)
	return template.URL("data:image/svg+xml;base64," + base64.StdEncoding.EncodeToString(svg)), err
}
