package rawjson

import jsonpatch "github.com/evanphx/json-patch/v5"

// Apply returns the document as the API server would patch it.
func (p *Patch) Apply(document string) ([]byte, error) {
	decoded, err := jsonpatch.DecodePatch(p.Bytes())
	if err != nil {
		return nil, err
	}
	return decoded.Apply([]byte(document))
}
