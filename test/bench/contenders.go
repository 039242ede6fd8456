package main

import (
	"context"
	"fmt"
	"io"
	"net/http"
	"os"
	"time"

	"github.com/tidwall/gjson"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/dynamic/dynamicinformer"
	"k8s.io/client-go/tools/clientcmd"

	"github.com/syncgov/syncgov/test/cluster"
)

// contenders run as processes of their own, so that their CPU and memory can be read.
var contenders = map[string]func(args []string) error{
	"constant-webhook":   serveConstantPatch,
	"unstructured-cache": holdUnstructuredCache,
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

// holdUnstructuredCache is how a controller watches Applications when it does not import Argo CD.
func holdUnstructuredCache([]string) error {
	config, err := clientcmd.BuildConfigFromFlags("", os.Getenv("KUBECONFIG"))
	if err != nil {
		return err
	}
	informers := dynamicinformer.NewDynamicSharedInformerFactory(dynamic.NewForConfigOrDie(config), 0)
	informers.ForResource(schema.GroupVersionResource{Group: "argoproj.io", Version: "v1alpha1", Resource: "applications"})
	informers.ForResource(schema.GroupVersionResource{Group: "autoscaling", Version: "v2", Resource: "horizontalpodautoscalers"})
	forever := context.Background().Done()
	informers.Start(forever)
	informers.WaitForCacheSync(forever)
	fmt.Println(cacheFilled)
	select {}
}
