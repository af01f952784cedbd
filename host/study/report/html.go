package report

import (
	_ "embed"
	"html/template"
	"io"
)

//go:embed page.html
var pageSource string

// WriteHTML writes the whole report as one page, with no script.
func (d *Document) WriteHTML(w io.Writer) error {
	page, err := template.New("page").Funcs(template.FuncMap{"draw": draw}).Parse(pageSource)
	if err != nil {
		return err
	}
	return page.Execute(w, d)
}
