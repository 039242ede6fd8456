// Command apiuser is a controller's pod in the sidecar's tests. It finds the API server as client-go does.
//
//	apiuser watch     print each Secret of the namespace that comes or goes
//	apiuser get       print the names of its Secrets
//	apiuser tunnel    the same, through the sidecar's tunnel
//	apiuser whoami    print the user that the token stands for
//	apiuser metrics   print the sidecar's metrics
package main

import (
	"context"
	"fmt"
	"io"
	"log"
	"net/http"
	"net/url"
	"os"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/fields"
	coreclient "k8s.io/client-go/kubernetes/typed/core/v1"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/cache"
)

func main() {
	if err := run(context.Background(), os.Args[1]); err != nil {
		log.Fatal(err)
	}
}

func run(ctx context.Context, command string) error {
	config, err := rest.InClusterConfig()
	if err != nil {
		return err
	}
	namespace, err := os.ReadFile("/var/run/secrets/kubernetes.io/serviceaccount/namespace")
	if err != nil {
		return err
	}
	if command == "tunnel" {
		config.Proxy = http.ProxyURL(&url.URL{Scheme: "http", Host: "127.0.0.1:17444"})
	}
	core := coreclient.NewForConfigOrDie(config)
	switch command {
	case "watch":
		watch(ctx, cache.NewListWatchFromClient(core.RESTClient(), "secrets", string(namespace), fields.Everything()))
		return nil
	case "whoami":
		answer, err := core.RESTClient().Post().AbsPath("/apis/authentication.k8s.io/v1/selfsubjectreviews").
			SetHeader("Content-Type", "application/json").Body([]byte("{}")).DoRaw(ctx)
		fmt.Println(string(answer))
		return err
	case "metrics":
		response, err := http.Get("http://127.0.0.1:17445/metrics") //nolint:noctx // The test has a time limit.
		if err != nil {
			return err
		}
		defer response.Body.Close()
		_, err = io.Copy(os.Stdout, response.Body)
		return err
	}
	secrets, err := core.Secrets(string(namespace)).List(ctx, metav1.ListOptions{})
	for _, each := range secrets.Items {
		fmt.Println(each.Name)
	}
	return err
}

func watch(ctx context.Context, secrets cache.ListerWatcher) {
	show := func(event string) func(any) {
		return func(secret any) {
			name, _ := cache.DeletionHandlingObjectToName(secret)
			fmt.Println("secret", name.Name, event)
		}
	}
	_, informer := cache.NewInformerWithOptions(cache.InformerOptions{
		ListerWatcher: secrets, ObjectType: new(corev1.Secret),
		Handler: cache.ResourceEventHandlerFuncs{AddFunc: show("added"), DeleteFunc: show("deleted")},
	})
	informer.RunWithContext(ctx)
}
