package xlsx

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/runnel-etl/runnel/pkg/column"
)

const (
	mainSpace      = "http://schemas.openxmlformats.org/spreadsheetml/2006/main"
	relationSpace  = "http://schemas.openxmlformats.org/officeDocument/2006/relationships"
	packageSpace   = "http://schemas.openxmlformats.org/package/2006"
	contentTypeOf  = "application/vnd.openxmlformats-officedocument.spreadsheetml."
	firstOwnFormat = 164
)

// The styles that every workbook has. Those of the decimals follow, by scale.
const (
	plainStyle = iota
	headerStyle
	textStyle
	intStyle
	dateStyle
	datetimeStyle
	firstDecimalStyle
)

func styleOf(t column.Type) int {
	switch {
	case t.Kind == column.KindInt:
		return intStyle
	case t.Kind == column.KindDecimal:
		return firstDecimalStyle + int(t.Scale)
	case t.DateOnly:
		return dateStyle
	case t.Kind == column.KindDatetime:
		return datetimeStyle
	}
	return plainStyle
}

func stylesPart() string {
	codes := []string{`yyyy\-mm\-dd`, `yyyy\-mm\-dd\ hh:mm:ss`}
	for scale := range column.MaxDigits + 1 {
		codes = append(codes, strings.TrimSuffix("#,##0."+strings.Repeat("0", scale), "."))
	}
	style := func(format, font int) string {
		return fmt.Sprintf(`<xf numFmtId="%d" fontId="%d" fillId="0" borderId="0" xfId="0" applyNumberFormat="1" applyFont="1"/>`, format, font)
	}
	const general, whole, text = 0, 1, 49
	formats, styles := "", style(general, 0)+style(text, 1)+style(text, 0)+style(whole, 0)
	for i, code := range codes {
		formats += fmt.Sprintf(`<numFmt numFmtId="%d" formatCode="%s"/>`, firstOwnFormat+i, code)
		styles += style(firstOwnFormat+i, 0)
	}
	const font = `<sz val="11"/><name val="Calibri"/></font>`
	return fmt.Sprintf(`<styleSheet xmlns="%s"><numFmts count="%d">%s</numFmts><fonts count="2"><font>%s<font><b/>%[4]s</fonts>`+
		`<fills count="2"><fill><patternFill patternType="none"/></fill><fill><patternFill patternType="gray125"/></fill></fills>`+
		`<borders count="1"><border><left/><right/><top/><bottom/><diagonal/></border></borders>`+
		`<cellStyleXfs count="1"><xf numFmtId="0" fontId="0" fillId="0" borderId="0"/></cellStyleXfs><cellXfs count="%d">%s</cellXfs>`+
		`<cellStyles count="1"><cellStyle name="Normal" xfId="0" builtinId="0"/></cellStyles></styleSheet>`,
		mainSpace, len(codes), formats, font, dateStyle+len(codes), styles)
}

// outlineParts returns the name and content of each part that is not a sheet.
func outlineParts(sheetNames []string) [][2]string {
	override := func(part, kind string) string {
		return fmt.Sprintf(`<Override PartName="/xl/%s" ContentType="%s%s+xml"/>`, part, contentTypeOf, kind)
	}
	relation := func(id int, kind, target string) string {
		return fmt.Sprintf(`<Relationship Id="rId%d" Type="%s/%s" Target="%s"/>`, id, relationSpace, kind, target)
	}
	sheets, types, related := "", override("workbook.xml", "sheet.main")+override("styles.xml", "styles"), ""
	for i, name := range sheetNames {
		part := fmt.Sprintf("worksheets/sheet%d.xml", i+1)
		sheets += fmt.Sprintf(`<sheet name="%s" sheetId="%d" r:id="rId%[2]d"/>`, appendEscaped(nil, name), i+1)
		types, related = types+override(part, "worksheet"), related+relation(i+1, "worksheet", part)
	}
	const list = `<Relationships xmlns="` + packageSpace + `/relationships">%s</Relationships>`
	return [][2]string{
		{"[Content_Types].xml", `<Types xmlns="` + packageSpace + `/content-types"><Default Extension="xml" ContentType="application/xml"/>` +
			`<Default Extension="rels" ContentType="application/vnd.openxmlformats-package.relationships+xml"/>` + types + `</Types>`},
		{"_rels/.rels", fmt.Sprintf(list, relation(1, "officeDocument", "xl/workbook.xml"))},
		{"xl/workbook.xml", `<workbook xmlns="` + mainSpace + `" xmlns:r="` + relationSpace + `">` +
			`<bookViews><workbookView/></bookViews><sheets>` + sheets + `</sheets></workbook>`},
		{"xl/_rels/workbook.xml.rels", fmt.Sprintf(list, related+relation(len(sheetNames)+1, "styles", "styles.xml"))},
		{"xl/styles.xml", stylesPart()},
	}
}

// appendSheetStart makes columns wide enough that a date or an amount does not show as ####.
func appendSheetStart(text []byte, schema column.Schema) []byte {
	text = append(text, `<worksheet xmlns="`+mainSpace+`"><sheetViews><sheetView workbookViewId="0">`+
		`<pane ySplit="1" topLeftCell="A2" activePane="bottomLeft" state="frozen"/></sheetView></sheetViews><cols>`...)
	for i, field := range schema {
		width := 20
		if field.Type.DateOnly || field.Type.Kind == column.KindBool {
			width = 12
		}
		width = min(max(width, characters(field.Name)+2), 60)
		text = fmt.Appendf(text, `<col min="%d" max="%[1]d" width="%d" customWidth="1"/>`, i+1, width)
	}
	return append(text, "</cols><sheetData>"...)
}

// sheetName returns a name that Excel accepts, and that differs from those taken in more than case.
func sheetName(wanted string, taken []string) string {
	const longest = 31
	stem := cmp.Or(strings.Map(func(r rune) rune {
		if strings.ContainsRune(`\/?*[]:'`, r) || unicode.IsControl(r) {
			return '_'
		}
		return r
	}, wanted), "Sheet")
	for number, suffix := 2, ""; ; number, suffix = number+1, fmt.Sprintf(" (%d)", number) {
		for characters(stem+suffix) > longest {
			_, size := utf8.DecodeLastRuneInString(stem)
			stem = stem[:len(stem)-size]
		}
		same := func(other string) bool { return strings.EqualFold(other, stem+suffix) }
		if !slices.ContainsFunc(taken, same) && !same("History") { // Excel keeps that one for itself.
			return stem + suffix
		}
	}
}
