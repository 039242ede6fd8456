package policy

import (
	"fmt"
	"regexp"
	"strings"

	"github.com/gobwas/glob"
	"github.com/gobwas/glob/syntax"
)

// inRegexp spells the tokens of a glob that hold no text.
var inRegexp = map[syntax.TokenType]string{
	syntax.Any: ".*", syntax.Super: ".*", syntax.Single: ".",
	syntax.RangeOpen: "[", syntax.Not: "^", syntax.RangeBetween: "-", syntax.RangeClose: "]",
	syntax.TermsOpen: "(?:", syntax.TermSeparator: "|", syntax.TermsClose: ")",
}

// CompileGlob returns the test for a pattern, taken exactly as Argo CD's library takes it.
//
// That library tries every combination of {a,b}, so one team's short pattern could occupy the governor
// for years. Such a pattern becomes a regular expression, which never backtracks.
func CompileGlob(pattern string) (matches func(string) bool, err error) {
	compiled, err := glob.Compile(pattern)
	if err != nil {
		return nil, err
	}
	if !strings.Contains(pattern, "{") {
		return compiled.Match, nil
	}
	expression, err := regexp.Compile(`(?s)^` + toRegexp(pattern) + `$`)
	if err != nil {
		return nil, err
	}
	return expression.MatchString, nil
}

func toRegexp(pattern string) string {
	var expression strings.Builder
	lexer := syntax.NewLexer(pattern)
	for token := lexer.Next(); token.Type != syntax.EOF && token.Type != syntax.Error; token = lexer.Next() {
		if operator, found := inRegexp[token.Type]; found {
			expression.WriteString(operator)
			continue
		}
		for _, r := range token.Data {
			fmt.Fprintf(&expression, `\x{%x}`, r) // QuoteMeta would leave a - in a class.
		}
	}
	return expression.String()
}
