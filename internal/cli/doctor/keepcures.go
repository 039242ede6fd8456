package doctor

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/syncgov/syncgov/internal/cli/inventory"
	"github.com/syncgov/syncgov/internal/policy"
	"github.com/syncgov/syncgov/internal/rawjson"
)

// adviseOnChurn words the cure for the tool that deploys the Secrets.
func (e *examination) adviseOnChurn(ctx context.Context, by deployer, churns []churn, webhooks []webhookCA, argo *renderer) (findings []Finding, err error) {
	var keepable []churn
	for _, c := range churns {
		certificates, err := e.certificatesIn(ctx, c.holder, c.pointers)
		if err != nil {
			return nil, err
		}
		if i := slices.IndexFunc(certificates, func(found certificate) bool { return found.generatedWith(webhooks) != nil }); i < 0 {
			keepable = append(keepable, c)
		} else {
			findings = append(findings, Finding{Level: Warning, Object: named(c.Ref), Fix: setInValues, Message: fmt.Sprintf(
				"Each deploy by %s replaces %s. Do not keep the certificate: its CA is also in %s, which cannot be kept.",
				by, rawjson.Join(c.pointers), certificates[i].generatedWith(webhooks).in)})
		}
	}
	if len(keepable) == 0 {
		return findings, nil
	}
	var values, commands, patches []string
	for _, c := range keepable {
		keep := strings.ReplaceAll(rawjson.Join(slices.Concat(c.kept, c.pointers)), ", ", ",")
		values = append(values, rawjson.Join(c.pointers)+" of "+c.String())
		commands = append(commands, fmt.Sprintf("kubectl annotate --overwrite secret %s -n %s %s=%s", c.Name, c.Namespace, policy.AnnotationKeep, shellWord(keep)))
		patches = append(patches, fmt.Sprintf("{target: {kind: Secret, name: %q}, patch: %q}", c.Name,
			fmt.Sprintf("{apiVersion: v1, kind: Secret, metadata: {name: '%s', annotations: {%s: '%s'}}}", c.Name, policy.AnnotationKeep, keep)))
	}
	finding := Finding{Level: Warning, Object: named(keepable[0].Ref), Message: fmt.Sprintf("Each deploy by %s replaces %s. If the chart generates that, keep it.", by, enumerate(values))}
	if mode, origin := e.ModeOf(policy.Keep, secretsResource, &keepable[0].Object); mode != policy.Enforce {
		finding.Message += fmt.Sprintf(" That takes enforce mode, and this Secret's is %s, by %s.", mode, inventory.Describe(origin))
	}
	switch by.tool {
	case byArgoCD:
		finding.Fix = argo.cureForChurn()
	case byFlux:
		finding.Fix = fmt.Sprintf("Add to the HelmRelease's spec: postRenderers: [{kustomize: {patches: [%s]}}]", strings.Join(patches, ", "))
	case byHelm:
		finding.Fix = strings.Join(commands, " && ")
	default:
		finding.Message += " Where helm template renders it, run syncgov helm template in its place. Otherwise:"
		finding.Fix = strings.Join(commands, " && ")
	}
	return append(findings, finding), nil
}

// shellWord quotes what is more than a list of plain pointers.
func shellWord(text string) string {
	if strings.Trim(strings.ToLower(text), "abcdefghijklmnopqrstuvwxyz0123456789/,._-") == "" {
		return text
	}
	return "'" + strings.ReplaceAll(text, "'", `'\''`) + "'"
}
