package keep

import (
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/syncgov/syncgov/internal/mark"
	"github.com/syncgov/syncgov/internal/rawjson"
)

// value is a marked string in both versions of the object, decoded.
type value struct {
	*mark.Value
	at                    rawjson.Pointer
	wanted, live, outcome string
	// pieces are those of wanted, if it is the text that the mark describes.
	pieces mark.Pieces
	fits   bool
	parts  []*part
	// record describes live, if that was marked.
	record     *mark.Value
	recordFits bool
	// unexplained is true where live may hold a generated part that was not found, and lost where that is dropped.
	unexplained, lost bool
}

// part is one generated stretch of a value. live is empty until it is found.
type part struct {
	of           *value
	wanted, live string
	group, was   *mark.Group
	// reformed is true where the chart asks for another length or alphabet than in the last deploy.
	reformed bool
}

// isBare is true for a value with nothing around its parts but white space.
func (v *value) isBare() bool { return strings.TrimSpace(strings.Join(v.pieces.Fixed, "")) == "" }

// values reads the marked values that the write has, but for those below a wider pointer of the user's.
func (m *marks) values(listed []rawjson.Pointer) (values []*value) {
	records := map[string]*mark.Value{} // By live text, since a variable may have moved in its list.
	for i := range m.was.Values {
		record := &m.was.Values[i]
		records[record.Pointer().In(m.before.Document).Raw] = record
	}
	for i := range m.is.Values {
		v := &value{Value: &m.is.Values[i], at: m.is.Values[i].Pointer()}
		end := follow(v.at, m.before, m.after).end()
		if end.wanted.Type != gjson.String || !slices.ContainsFunc(listed, func(p rawjson.Pointer) bool { return slices.Equal(p, v.at) }) {
			continue
		}
		v.wanted, v.live = v.Decode(end.wanted.Str), v.Decode(end.live.Str)
		if pieces, fits := v.Cut(v.wanted); fits {
			v.pieces, v.fits = pieces, true
			for j, text := range v.pieces.Parts {
				v.parts = append(v.parts, &part{of: v, wanted: text, group: &m.is.Groups[v.Parts[j].Group]})
			}
		}
		if v.live != "" {
			v.record = records[end.live.Raw]
			m.findLive(v)
		}
		values = append(values, v)
	}
	return values
}

// findLive cuts the live text by its own mark, or else by the new one, or else searches it.
func (m *marks) findLive(v *value) {
	var live mark.Pieces
	if v.record != nil {
		live, v.recordFits = v.record.Cut(v.live)
	}
	if v.recordFits {
		pairs := pair(v.pieces, live)
		for wanted, found := range pairs {
			p, record := v.parts[wanted], v.record.Parts[found]
			p.live, p.was, p.reformed = live.Parts[found], &m.was.Groups[record.Group], record.Form != v.Parts[wanted].Form
		}
		v.unexplained = len(pairs) < len(live.Parts)
		return
	}
	live, fits := v.Cut(v.live)
	for i, p := range v.parts {
		if p.live = search(v, i); fits {
			p.live = live.Parts[i]
		}
		if v.record != nil && len(v.record.Parts) == len(v.parts) {
			p.was = &m.was.Groups[v.record.Parts[i].Group]
		}
	}
	v.unexplained = true
}

// needsNoEscape has the bytes that stand for themselves in any file or URL.
const needsNoEscape = "0123456789abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ-_."

// shareWithin gives a new copy of a value the live text of another in this object, which a key that
// holds nothing else knows best. A shared value that has moved to another key is found too.
func (m *marks) shareWithin(values []*value) {
	m.known = map[string]*part{}
	for _, bare := range []bool{true, false} {
		for _, v := range values {
			for _, p := range v.parts {
				if p.live != "" && m.known[p.wanted] == nil && v.isBare() == bare {
					m.known[p.wanted] = p
				}
			}
		}
	}
	for _, v := range values {
		for _, p := range v.parts {
			if p.live != "" {
				continue
			}
			if source := m.known[p.wanted]; source != nil {
				p.live = source.live
			} else if p.group.Shared() {
				p.live = m.moved(p.group)
			}
			if !v.isBare() && sortOf(p.live) == "" && strings.Trim(p.live, needsNoEscape) != "" {
				p.live = ""
			}
		}
	}
}

// moved returns the one live value that a group had in this object, or nothing.
func (m *marks) moved(group *mark.Group) string {
	var found []string
	for _, record := range m.was.Values {
		live, fits := record.Cut(record.Decode(record.Pointer().In(m.before.Document).Str))
		for i, p := range record.Parts {
			if was := &m.was.Groups[p.Group]; fits && slices.Equal(was.With, group.With) && m.outdated(was, group) == "" {
				found = append(found, live.Parts[i])
			}
		}
	}
	if found = slices.Compact(found); len(found) != 1 {
		return ""
	}
	return found[0]
}

// replaceKnown puts the live values into a text whose parts cannot be located.
func (m *marks) replaceKnown(text string, renewed map[*mark.Group]string) string {
	var pairs []string
	for wanted, p := range m.known {
		if renewed[p.group] == "" && len(wanted) >= minReplaced {
			pairs = append(pairs, wanted, p.live)
		}
	}
	return strings.NewReplacer(pairs...).Replace(text)
}

// minReplaced is the shortest value that is in no text by chance.
const minReplaced = 8
