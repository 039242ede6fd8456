package generated

import (
	"cmp"
	"crypto/pbkdf2"
	"crypto/sha256"
	"maps"
	"regexp"
	"slices"
	"strings"
	"sync"

	"golang.org/x/crypto/bcrypt"
)

// A try takes as long as Helm took to make the hash, so the likely passwords come first, and few others.
const (
	maxGeneratedTries = 32
	maxFixedTries     = 12
	// maxPassword is all that bcrypt takes.
	maxPassword = 72
	// stretch makes it slow to test guesses at a user's password against a mark.
	stretch = 10_000
)

var (
	passwordName = regexp.MustCompile(`(?i)pass|pwd|secret|token|auth|cred`)
	nameWords    = regexp.MustCompile(`[A-Z]?[a-z]{4,}|[A-Z]{4,}`)
)

// candidate is a text that may be the password behind a hash.
type candidate struct {
	at, text string
	// source is nil for a password that the user set.
	source *atom
	object *object
}

// traceHashes finds the password of each bcrypt hash. A hash of a generated one joins its group, and
// a hash of the user's is made for that password. Any other could hide a change, and is left.
func traceHashes(atoms []*atom, objects []*object, in *Input) {
	hashes := slices.DeleteFunc(slices.Clone(atoms), func(a *atom) bool { return a.kind != passwordHash })
	if len(hashes) == 0 {
		return
	}
	var generated, fixed []candidate
	for _, a := range atoms {
		if a.kind == random {
			generated = append(generated, candidate{a.outer.field.at, a.texts[0], a, a.outer.field.object})
		}
	}
	for _, o := range objects {
		for _, at := range slices.Sorted(maps.Keys(o.scalars)) {
			if o.is("Secret") && o.isData(at) && o.field(at) == nil {
				fixed = append(fixed, candidate{at: o.name + at, text: o.scalars[at], object: o})
			}
		}
	}
	given := in.Values()
	for _, at := range slices.Sorted(maps.Keys(given)) {
		if passwordName.MatchString(at) {
			fixed = append(fixed, candidate{at: at, text: given[at]})
		}
	}

	found := make([]*candidate, len(hashes))
	var tries sync.WaitGroup
	for i, hash := range hashes {
		f := hash.outer.field
		candidates := likeliest(f, slices.Concat(likeliest(f, generated, maxGeneratedTries), likeliest(f, fixed, maxFixedTries)), maxGeneratedTries+maxFixedTries)
		tries.Go(func() {
			if at := slices.IndexFunc(candidates, func(c candidate) bool {
				return bcrypt.CompareHashAndPassword([]byte(hash.texts[0]), []byte(c.text)) == nil
			}); at >= 0 {
				found[i] = &candidates[at]
			}
		})
	}
	tries.Wait()

	for i, hash := range hashes {
		switch f, password := hash.outer.field, found[i]; {
		case password == nil:
			f.left = cmp.Or(f.left, "the password of this hash is not in the render or the values, so a new one would go unseen")
		case password.source != nil:
			join(password.source, hash)
		default:
			key, _ := pbkdf2.Key(sha256.New, password.text, []byte(f.object.name+in.Key), stretch, sha256.Size) // Fails only on a bad length.
			hash.purposes = append(hash.purposes, string(key))
		}
	}
}

// likeliest puts first what is called a password, lies beside the hash, or has a word of its name.
func likeliest(hash *field, candidates []candidate, limit int) (best []candidate) {
	words := nameWords.FindAllString(hash.key(), -1)
	score := func(c candidate) (score int) {
		name := strings.ToLower(c.at)
		if strings.HasSuffix(name, "password") || strings.HasSuffix(name, "pass") {
			score += 2
		}
		if c.object == hash.object {
			score++
		}
		if slices.ContainsFunc(words, func(word string) bool { return strings.Contains(name, strings.ToLower(word)) }) {
			score++
		}
		return score
	}
	for _, c := range slices.SortedStableFunc(slices.Values(candidates), func(a, b candidate) int { return score(b) - score(a) }) {
		tried := slices.ContainsFunc(best, func(other candidate) bool { return other.text == c.text })
		if !tried && c.text != "" && len(c.text) <= maxPassword && len(best) < limit {
			best = append(best, c)
		}
	}
	return best
}
