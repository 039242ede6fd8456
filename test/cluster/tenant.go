package cluster

import "net/http"

// NewTenant makes a namespace, and returns a handle that may write what a team deploys there, and nothing elsewhere.
func (c *Cluster) NewTenant() *Cluster {
	const rbac = "/apis/rbac.authorization.k8s.io/v1/"
	admin := c.NewNamespace()
	admin.Create("/api/v1/serviceaccounts", `{metadata: {name: tenant}}`)
	admin.Create(rbac+"roles", `{metadata: {name: tenant}, rules: [
  {apiGroups: [""], resources: [configmaps, secrets, events, pods, services], verbs: ["*"]},
  {apiGroups: [apps, argoproj.io, autoscaling, batch, keda.sh], resources: ["*"], verbs: ["*"]}]}`)
	admin.Create(rbac+"rolebindings", `{metadata: {name: tenant}, roleRef: {kind: Role, name: tenant}, subjects: [{kind: ServiceAccount, name: tenant}]}`)
	tenant := admin.asServiceAccount("tenant")
	c.Await("the tenant's binding is in effect", func() bool {
		_, err := tenant.Do(http.MethodGet, tenant.Path(ConfigMaps, ""), "", "")
		return err == nil
	})
	return tenant
}
