package apiclient

import (
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/rest"
)

// Resource is a kind of object, as the API server's paths name it.
type Resource schema.GroupVersionResource

// The resources that syncgov touches.
var (
	Applications        = Resource{"argoproj.io", "v1alpha1", "applications"}
	AppProjects         = Resource{"argoproj.io", "v1alpha1", "appprojects"}
	Certificates        = Resource{"cert-manager.io", "v1", "certificates"}
	ClusterRoleBindings = Resource{"rbac.authorization.k8s.io", "v1", "clusterrolebindings"}
	ConfigMaps          = Resource{"", "v1", "configmaps"}
	CRDs                = Resource{"apiextensions.k8s.io", "v1", "customresourcedefinitions"}
	Deployments         = Resource{"apps", "v1", "deployments"}
	Events              = Resource{"", "v1", "events"}
	HPAs                = Resource{"autoscaling", "v2", "horizontalpodautoscalers"}
	Leases              = Resource{"coordination.k8s.io", "v1", "leases"}
	MutatingWebhooks    = Resource{"admissionregistration.k8s.io", "v1", "mutatingwebhookconfigurations"}
	Namespaces          = Resource{"", "v1", "namespaces"}
	Pods                = Resource{"", "v1", "pods"}
	Rollouts            = Resource{"argoproj.io", "v1alpha1", "rollouts"}
	ScaledObjects       = Resource{"keda.sh", "v1alpha1", "scaledobjects"}
	Secrets             = Resource{"", "v1", "secrets"}
	StatefulSets        = Resource{"apps", "v1", "statefulsets"}
	ValidatingWebhooks  = Resource{"admissionregistration.k8s.io", "v1", "validatingwebhookconfigurations"}
)

// String gives applications.argoproj.io, which is also the name of a CRD.
func (r Resource) String() string { return schema.GroupVersionResource(r).GroupResource().String() }

// Named targets one object. The namespace is empty for a cluster-scoped one.
func (r Resource) Named(namespace, name string) Target {
	return Target{Resource: r, Namespace: namespace, Name: name}
}

// In targets the objects of a namespace, or of all namespaces.
func (r Resource) In(namespace string) Target { return Target{Resource: r, Namespace: namespace} }

// Target is the object or the collection that a call is about.
type Target struct {
	Resource                     Resource
	Namespace, Name, Subresource string
	// Labels and Fields narrow a collection.
	Labels, Fields string
	// MetadataOnly leaves all else out of the objects of a Stream.
	MetadataOnly bool
	// DryRun makes a write stop short of storage.
	DryRun bool
}

// Where narrows a collection by a field selector.
func (t Target) Where(fields string) Target {
	t.Fields = fields
	return t
}

func (t Target) address(request *rest.Request) *rest.Request {
	if t.Resource.Group == "" {
		request.AbsPath("api", t.Resource.Version)
	} else {
		request.AbsPath("apis", t.Resource.Group, t.Resource.Version)
	}
	request.NamespaceIfScoped(t.Namespace, t.Namespace != "").Resource(t.Resource.Resource)
	if t.Name != "" {
		request.Name(t.Name)
	}
	if t.Subresource != "" {
		request.SubResource(t.Subresource)
	}
	if t.Labels != "" {
		request.Param("labelSelector", t.Labels)
	}
	if t.Fields != "" {
		request.Param("fieldSelector", t.Fields)
	}
	if t.DryRun {
		request.Param("dryRun", "All")
	}
	// A retry belongs to the caller, who can judge the object afresh.
	return request.MaxRetries(0)
}
