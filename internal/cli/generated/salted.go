package generated

import (
	"cmp"
	"crypto/aes"
	"crypto/cipher"
	"crypto/sha1" //nolint:gosec // Only to recognise what a chart's sha1sum gave.
	"crypto/sha256"
	"crypto/sha512"
	"encoding/base64"
	"fmt"
	"regexp"
	"slices"
	"strings"
)

// sums are Helm's digests, by their length in hex.
var sums = map[int]func(string) string{
	40:  func(text string) string { return fmt.Sprintf("%x", sha1.Sum([]byte(text))) }, //nolint:gosec // As above.
	64:  func(text string) string { return fmt.Sprintf("%x", sha256.Sum256([]byte(text))) },
	128: func(text string) string { return fmt.Sprintf("%x", sha512.Sum512([]byte(text))) },
}

var (
	derivedName = regexp.MustCompile(`(?i)hash$|hashed|salted|encrypted|ciphertext`)
	ownPassword = regexp.MustCompile(`(?i)(pass|password|secret|token)$`)
)

// traceSalted finds the inputs of salted digests and of encryptAES. Both look like a random key, which
// must stay. So one that cannot be traced is left only on two signs: it is named or laid out as
// a hash, and a password that the user set shows nowhere in the render.
func traceSalted(atoms []*atom, all func() inputs, render string) {
	for _, a := range filter(atoms, func(a *atom) bool { return a.kind == random }) {
		f, text := a.outer.field, a.texts[0]
		digest := len(text) >= 2*sha1.Size && only(hex, text[len(text)-2*sha1.Size:])
		if !digest && ciphertext(text) == nil {
			continue
		}
		if found := slices.Concat(a.digested(all()), a.decrypted(all())); len(found) > 0 {
			for _, input := range found {
				a.madeWith(input, "") // A new key must not renew a generated input.
			}
			continue
		}
		at := slices.Index(f.parts, a.outer)
		salted := digest && at > 0 && slices.Contains([]string{"$", ":"}, f.fixed[at])
		if a.computed && a.outer == a.part || !salted && !derivedName.MatchString(f.key()) || !all().hidesPassword(render) {
			continue
		}
		f.left = cmp.Or(f.left, "it may be made from a password in the values, so a new one would go unseen")
		for _, other := range atoms {
			if beside := other.outer.field; beside.object == f.object && strings.Contains(strings.ToLower(beside.key()), "salt") {
				join(a, other)
			}
		}
	}
}

func (all inputs) hidesPassword(render string) bool {
	return slices.ContainsFunc(all.fixed, func(value candidate) bool {
		inSecret := func(c candidate) bool { return c.object != nil && strings.Contains(c.text, value.text) }
		return value.object == nil && ownPassword.MatchString(value.at) && !strings.Contains(render, value.text) && !slices.ContainsFunc(all.fixed, inSecret)
	})
}

// digested finds the salt and the password of a digest. The salt may stand right before it.
func (a *atom) digested(all inputs) []candidate {
	generated := likeliest(a.outer.field, all.generated, maxGeneratedTries)
	passwords := slices.Concat(generated, likeliest(a.outer.field, all.fixed, maxGeneratedTries))
	for length, sum := range sums {
		start := len(a.texts[0]) - length
		if start < 0 || !only(hex, a.texts[0][start:]) {
			continue
		}
		for _, salt := range append(slices.Clip(generated), candidate{text: strings.TrimSuffix(a.texts[0][:start], "-"), source: a}) {
			for _, password := range passwords {
				s, p := salt.text, password.text
				if s != "" && slices.ContainsFunc([]string{s + p, p + s, s + ":" + p, p + ":" + s}, func(both string) bool { return sum(both) == a.texts[0][start:] }) {
					return []candidate{salt, password}
				}
			}
		}
	}
	return nil
}

// decrypted finds the key of a ciphertext, the generated values in it, and the text around those.
func (a *atom) decrypted(all inputs) []candidate {
	first := ciphertext(a.texts[0])
	for _, key := range slices.Concat(all.generated, all.fixed) {
		plain := decrypt(key.text, first)
		if plain == "" {
			continue
		}
		found, other := []candidate{key}, decrypt(key.text, ciphertext(a.texts[1]))
		if key.source != nil {
			other = decrypt(key.source.texts[1], ciphertext(a.texts[1]))
		}
		for _, c := range all.generated {
			if strings.Contains(plain, c.text) && strings.Contains(other, c.source.texts[1]) {
				found, plain, other = append(found, c), strings.ReplaceAll(plain, c.text, ""), strings.ReplaceAll(other, c.source.texts[1], "")
			}
		}
		if plain == other {
			found = append(found, candidate{text: plain})
		}
		return found
	}
	return nil
}

// ciphertext is nil for what encryptAES cannot have made.
func ciphertext(text string) []byte {
	data, err := base64.StdEncoding.DecodeString(text)
	if err != nil || len(data) < 2*aes.BlockSize || len(data)%aes.BlockSize != 0 {
		return nil
	}
	return data
}

// decrypt undoes encryptAES. With the wrong key it is empty.
func decrypt(password string, data []byte) string {
	if data == nil {
		return ""
	}
	var key [32]byte
	copy(key[:], password)
	block, _ := aes.NewCipher(key[:]) // Fails only on a bad length.
	plain := make([]byte, len(data)-aes.BlockSize)
	cipher.NewCBCDecrypter(block, data[:aes.BlockSize]).CryptBlocks(plain, data[aes.BlockSize:])
	last := plain[len(plain)-1:]
	text, padded := strings.CutSuffix(string(plain), strings.Repeat(string(last), int(last[0])))
	if !padded || last[0] == 0 || !isText(text) {
		return ""
	}
	return text
}
