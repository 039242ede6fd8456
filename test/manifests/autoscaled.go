package manifests

// AutoscaledChart is the template of a chart that asks for one pod, while its HPA wants three. The
// value `tag` is the image's.
var AutoscaledChart = Workload{Replicas: "1", Image: "app:{{ .Values.tag }}"}.String() + "---\n" + HPA(Deployment, 3)
