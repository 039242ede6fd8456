package policy

// knownKey is a label or an annotation that syncgov reads.
type knownKey struct {
	key   string
	place Place
	// check is nil where any value will do.
	check func(value string) error
	// written is true for a key that syncgov writes, and users should not. It has no reach.
	written bool
	reach   reach
}

// reach is where a key works.
type reach struct {
	roles role
	// where words the roles, and chartValue is the list that adds kinds to them, if one does.
	where, chartValue string
}

const workloads = "Deployments, StatefulSets and Rollouts"

var (
	modeReach      = reach{roles: ^(groupsApplications | isFlux | isOther), where: "Namespaces, Applications, Secrets, ConfigMaps, Pods, autoscalers, " + workloads}
	deadlinesReach = reach{roles: isNamespace | isApplication, where: "Applications and their Namespaces"}
	replicasReach  = reach{isNamespace | isWorkload | isAutoscaler, "Namespaces, autoscalers, " + workloads, "replicas.kinds"}
	stormsReach    = reach{isNamespace | hasStorms, "Namespaces, Applications, Secrets, ConfigMaps, " + workloads, "storms.kinds"}
	keepReach      = reach{hasKeep, "Secrets, ConfigMaps, APIServices, CronJobs, DaemonSets, " + workloads, "keep.kinds"}
	sidecarReach   = reach{roles: isPod, where: "Pods and pod templates"}
)

// knownKeys has every key. Of two that are equally near a misspelt one, the earlier is suggested.
var knownKeys = []knownKey{
	{key: LabelMode, place: InLabels, check: checker(ParseMode), reach: modeReach},
	{key: LabelDeadlines, place: InLabels, check: checker(ParseMode), reach: deadlinesReach},
	{key: LabelReplicas, place: InLabels, check: checker(ParseMode), reach: replicasReach},
	{key: LabelStorms, place: InLabels, check: checker(ParseStorms), reach: stormsReach},
	{key: AnnotationKeep, place: InAnnotations, check: checker(ParseKeep), reach: keepReach},
	{key: AnnotationRotate, place: InAnnotations, reach: keepReach},
	{key: AnnotationGenerated, place: InAnnotations, check: checker(ParseGenerated), reach: keepReach},
	{key: AnnotationNotKept, place: InAnnotations, reach: reach{roles: ^role(0)}},
	{key: LabelFollowed, place: InLabels, reach: keepReach},
	settingKey(SyncTimeout),
	settingKey(OnSyncTimeout),
	settingKey(RetryLimit),
	settingKey(RetryBackoff),
	settingKey(SupersedeAfter),
	settingKey(ProtectHooks),
	{key: AnnotationScaledBy, place: InAnnotations, check: checker(ParseScaledBy), reach: reach{isWorkload, workloads, "replicas.kinds"}},
	{key: LabelProxy, place: InLabels, check: checker(ParseProxyLabel), reach: sidecarReach},
	{key: AnnotationCallTimeout, place: InAnnotations, check: checker(ParseLimit), reach: sidecarReach},
	{key: AnnotationWatchSelectors, place: InAnnotations, check: checker(ParseWatchSelectors), reach: sidecarReach},

	{key: AnnotationChurn, place: InAnnotations, written: true},
	{key: AnnotationDeferred, place: InAnnotations, written: true},
	{key: AnnotationInjected, place: InAnnotations, written: true},
	{key: AnnotationOrigin, place: InAnnotations, written: true},
	{key: AnnotationRecord, place: InAnnotations, written: true},
	{key: AnnotationRotations, place: InAnnotations, written: true},
	{key: LabelDeferred, place: InLabels, written: true},
	{key: LabelRenewed, place: InLabels, written: true},
}

func settingKey(setting Setting) knownKey {
	check := func(value string) error { return new(Settings).Set(setting, value) }
	return knownKey{key: setting.Key(), place: InAnnotations, check: check, reach: reach{roles: isApplication, where: "Applications"}}
}

func checker[T any](parse func(string) (T, error)) func(string) error {
	return func(value string) error {
		_, err := parse(value)
		return err
	}
}

// lookUp gives the zero knownKey for a key that syncgov does not have.
func lookUp(key string) knownKey {
	for i := range knownKeys {
		if knownKeys[i].key == key {
			return knownKeys[i]
		}
	}
	return knownKey{}
}
