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
	passwordName = regexp.MustCompile(`(?i)pass|pwd|secret|token|auth|cred|key$`)
	nameWords    = regexp.MustCompile(`[A-Z]?[a-z]{4,}|[A-Z]{4,}`)
)

// candidate is a text that may be the password behind a hash.
type candidate struct {
	at, text string
	// source is nil for a password that the user set.
	source *atom
	object *object
}

// inputs are what a hash or a ciphertext may be made from.
type inputs struct{ generated, fixed []candidate }

func inputsOf(atoms []*atom, objects []*object, values map[string]string) (all inputs) {
	for _, a := range atoms {
		if a.kind == random {
			all.generated = append(all.generated, candidate{a.outer.field.at, a.texts[0], a, a.outer.field.object})
		}
	}
	for _, o := range filter(objects, func(o *object) bool { return o.is("Secret") }) {
		for _, at := range slices.Sorted(maps.Keys(o.scalars)) {
			if o.isData(at) && o.field(at) == nil {
				all.fixed = append(all.fixed, candidate{at: o.name + at, text: o.scalars[at], object: o})
			}
		}
	}
	for _, at := range slices.Sorted(maps.Keys(values)) {
		if passwordName.MatchString(at) {
			all.fixed = append(all.fixed, candidate{at: at, text: values[at]})
		}
	}
	return all
}

// madeWith ties a value to one of its inputs. It joins the group of a generated one, and is made for
// one that the user set.
func (a *atom) madeWith(input candidate, key string) {
	if a.computed = true; input.source != nil {
		join(input.source, a)
	} else if input.text != "" {
		slow, _ := pbkdf2.Key(sha256.New, input.text, []byte(a.outer.field.object.name+key), stretch, sha256.Size) // Fails only on a bad length.
		a.purposes = append(a.purposes, string(slow))
	}
}

// traceHashes finds the password of each bcrypt hash. One with none could hide a change, and is left.
func traceHashes(atoms []*atom, all func() inputs, key string) {
	hashes := filter(atoms, func(a *atom) bool { return a.kind == passwordHash })
	found := make([]*candidate, len(hashes))
	var tries sync.WaitGroup
	for i, hash := range hashes {
		f := hash.outer.field
		candidates := likeliest(f, slices.Concat(likeliest(f, all().generated, maxGeneratedTries), likeliest(f, all().fixed, maxFixedTries)), maxGeneratedTries+maxFixedTries)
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
		if f := hash.outer.field; found[i] == nil {
			f.left = cmp.Or(f.left, "the password of this hash is not in the render or the values, so a new one would go unseen")
		} else {
			hash.madeWith(*found[i], key)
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
