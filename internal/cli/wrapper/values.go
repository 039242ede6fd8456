package wrapper

import (
	"bytes"
	"encoding/json"
	"fmt"
	"maps"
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

// withoutSettings keeps our key from a chart whose schema allows none but its own. It reads the file
// with Helm's own library, and writes JSON, so that each other value stays what Helm would make of it.
func withoutSettings(file []byte) (rest []byte, had bool) {
	var values map[string]json.RawMessage
	if !mentionsSettings(file) || bytes.Contains(bytes.TrimSpace(file), []byte("\n---")) || kubeyaml.Unmarshal(file, &values) != nil {
		return file, false
	}
	count := len(values)
	maps.DeleteFunc(values, func(key string, _ json.RawMessage) bool { return strings.EqualFold(key, settingsKey) })
	rest, err := json.Marshal(values)
	if err != nil || len(values) == count {
		return file, false
	}
	return rest, true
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
