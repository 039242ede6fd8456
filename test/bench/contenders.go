package main

import (
	"context"
	"fmt"
	"io"
	"net/http"
	"os"
	"time"

	"github.com/tidwall/gjson"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/dynamic/dynamicinformer"
	"k8s.io/client-go/tools/clientcmd"

	"github.com/syncgov/syncgov/test/cluster"
)

// contenders run as processes of their own, so that their CPU and memory can be read.
var contenders = map[string]func(args []string) error{
	"constant-webhook": serveConstantPatch,
	"informer":         holdInformers,
	"relisting-client": relistSecrets,
	"watch":            watchApplications,
}

// serveConstantPatch is the least that a mutating webhook can do. It takes an address, a
// certificate and a key.
func serveConstantPatch(args []string) error {
	patch := cluster.Encode(`[{"op":"replace","path":"/spec/replicas","value":7}]`)
	server := http.Server{Addr: args[0], ReadHeaderTimeout: time.Minute, Handler: http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		w.Header().Set("Content-Type", "application/json")
		_, _ = fmt.Fprintf(w,
			`{"apiVersion":"admission.k8s.io/v1","kind":"AdmissionReview","response":{"uid":%s,"allowed":true,"patchType":"JSONPatch","patch":%q}}`,
			gjson.GetBytes(body, "request.uid").Raw, patch)
	})}
	return server.ListenAndServeTLS(args[1], args[2])
}

const cacheFilled = "the cache is filled"

// slimObject is what a careful author would keep of an Application or an HPA.
type slimObject struct {
	metav1.ObjectMeta
	phase, startedAt, revision, target string
}

func slim(item any) (any, error) {
	whole, isWhole := item.(*unstructured.Unstructured)
	if !isWhole {
		return item, nil
	}
	text := func(path ...string) string {
		value, _, _ := unstructured.NestedString(whole.Object, path...)
		return value
	}
	return &slimObject{
		ObjectMeta: metav1.ObjectMeta{
			Namespace: whole.GetNamespace(), Name: whole.GetName(), UID: whole.GetUID(), ResourceVersion: whole.GetResourceVersion(),
			Labels: whole.GetLabels(), Annotations: whole.GetAnnotations(),
		},
		phase: text("status", "operationState", "phase"), startedAt: text("status", "operationState", "startedAt"),
		revision: text("status", "sync", "revision"), target: text("spec", "scaleTargetRef", "name"),
	}, nil
}

// holdInformers is how a controller watches Applications when it does not import Argo CD: client-go's
// dynamic informer, with a Transform that drops what it does not need.
func holdInformers([]string) error {
	config, err := clientcmd.BuildConfigFromFlags("", os.Getenv("KUBECONFIG"))
	if err != nil {
		return err
	}
	informers := dynamicinformer.NewDynamicSharedInformerFactory(dynamic.NewForConfigOrDie(config), 0)
	for _, resource := range []schema.GroupVersionResource{
		{Group: "argoproj.io", Version: "v1alpha1", Resource: "applications"},
		{Group: "autoscaling", Version: "v2", Resource: "horizontalpodautoscalers"},
	} {
		if err := informers.ForResource(resource).Informer().SetTransform(slim); err != nil {
			return err
		}
	}
	forever := context.Background().Done()
	informers.Start(forever)
	informers.WaitForCacheSync(forever)
	fmt.Println(cacheFilled)
	select {}
}
