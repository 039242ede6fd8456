package wrapper

import (
	"bytes"
	"encoding/json"
	"fmt"
	"maps"
	"os"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v3"
	kubeyaml "sigs.k8s.io/yaml"
)

// settingsKey is the Helm value under which a release speaks to this program. Values are the one
// thing that an Application, a kustomization and a command line can all set.
const settingsKey = "syncgovHelm"

type settings struct {
	enabled bool
	rotate  string
}

// resolve reads the settings. A misspelt one must not pass for a rotation or an opt-out.
func (c *call) resolve() error {
	c.enabled = true
	mentioning := slices.DeleteFunc(slices.Clone(c.files), func(file []byte) bool { return !mentionsSettings(file) })
	values := flatten(mentioning, c.assignments)
	for _, key := range slices.Sorted(maps.Keys(values)) {
		name, ours := strings.CutPrefix(strings.ToLower(key)+".", strings.ToLower(settingsKey)+".")
		switch value := strings.Trim(values[key], "\"\ufeff \t\r\n"); {
		case !ours || value == "" || value == "null":
		case name == "rotate.":
			c.rotate = value
		case name != "enabled.":
			return fmt.Errorf("the Helm value %q is unknown; there are %[2]s.enabled and %[2]s.rotate", key, settingsKey)
		case slices.Contains([]string{"false", "no", "off"}, strings.ToLower(value)):
			c.enabled = false
		case !slices.Contains([]string{"true", "yes", "on"}, strings.ToLower(value)):
			return fmt.Errorf("the Helm value %s.enabled is %q; write true or false", settingsKey, value)
		}
	}
	return nil
}

func mentionsSettings(file []byte) bool {
	return bytes.Contains(bytes.ToLower(file), bytes.ToLower([]byte(settingsKey)))
}

var (
	documentStart = regexp.MustCompile(`(?m)^---(\s|$)`)
	// unsafeInYAML is what JSON holds as it is, and YAML refuses or takes for a line break.
	unsafeInYAML = regexp.MustCompile(`[\x7f-\x9f\x{fffe}\x{ffff}]`)
)

// withoutSettings keeps our key from a chart whose schema allows none but its own.
func withoutSettings(file []byte) (rest []byte, had bool) {
	if !mentionsSettings(file) {
		return file, false
	}
	documents := documentStart.Split(string(file), -1)
	for i, document := range documents {
		if others, found := otherValues(document); found {
			documents[i], had = others+"\n", true
		}
	}
	if !had {
		return file, false
	}
	return []byte(strings.Join(documents, "---\n")), true
}

// otherValues reads a document with Helm's own library, and writes JSON, so that each value but ours
// stays what Helm would make of it.
func otherValues(document string) (others string, hadOurs bool) {
	var values map[string]json.RawMessage
	if kubeyaml.Unmarshal([]byte(document), &values) != nil {
		return document, false
	}
	count := len(values)
	maps.DeleteFunc(values, func(key string, _ json.RawMessage) bool { return strings.EqualFold(key, settingsKey) })
	rest, err := json.Marshal(values)
	if err != nil || len(values) == count {
		return document, false
	}
	return unsafeInYAML.ReplaceAllStringFunc(string(rest), func(char string) string { return fmt.Sprintf(`\u%04x`, []rune(char)[0]) }), true
}

// setJSON also finds our settings as an object, under their key or, as Helm 4 allows, among all values.
func (c *call) setJSON(list string) (string, error) {
	object := list
	key, value, _ := strings.Cut(list, "=")
	underKey := strings.EqualFold(strings.TrimSpace(key), settingsKey)
	if underKey {
		object = `{"` + settingsKey + `":` + value + "}"
	}
	if !json.Valid([]byte(object)) {
		return c.set(list)
	}
	for path, value := range flatten([][]byte{[]byte(object)}, nil) {
		c.assignments = append(c.assignments, [2]string{path, value})
	}
	if underKey {
		return "", nil
	}
	others, _ := otherValues(object)
	return others, nil
}

// flatValues gives each value that could be read, by its path.
func (c *call) flatValues() map[string]string { return flatten(c.files, c.assignments) }

func flatten(files [][]byte, assignments [][2]string) map[string]string {
	values := map[string]string{}
	var visit func(path string, node *yaml.Node)
	visit = func(path string, node *yaml.Node) {
		switch node.Kind {
		case yaml.ScalarNode:
			values[strings.TrimPrefix(path, ".")] = node.Value
		case yaml.AliasNode: // Its anchor is visited too, so a list or a map need not be.
			values[strings.TrimPrefix(path, ".")] = node.Alias.Value
		case yaml.MappingNode:
			for pair := range slices.Chunk(node.Content, 2) {
				visit(path+"."+pair[0].Value, pair[1])
			}
		default:
			for i, element := range node.Content {
				visit(path+"["+strconv.Itoa(i)+"]", element)
			}
		}
	}
	for _, file := range files {
		decoder := yaml.NewDecoder(bytes.NewReader(file))
		for document := new(yaml.Node); decoder.Decode(document) == nil && len(document.Content) > 0; document = new(yaml.Node) {
			visit("", document.Content[0])
		}
	}
	for _, assignment := range assignments {
		values[strings.TrimSpace(assignment[0])] = assignment[1]
	}
	return values
}

// digestKey differs by Application, or one team could render its guesses of another's password.
func digestKey() string {
	if key := os.Getenv("SYNCGOV_HELM_KEY"); key != "" {
		return key + "/" + os.Getenv("ARGOCD_APP_NAME")
	}
	return ""
}
