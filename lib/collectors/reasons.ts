/** Reason codes and their meanings, by what becomes of the object. The codes are public. */
export type Reasons = Record<'stays' | 'goes' | 'blocked', Readonly<Record<string, string>>>;

/** Those of the protections, and those that mean the same in several collectors. */
export const COMMON_REASONS = {
  stays: {
    OutOfScope: 'outside the namespaces that the policy selects',
    NamespaceUnknown: 'its Namespace was not seen, so a keep mark there cannot be ruled out',
    KeepMark: 'it, something it belongs to, or something that would go with it is marked kubesweep/keep',
    InvalidMark: 'a kubesweep/ label or annotation, or an expiry mark, cannot be understood',
    Unreadable: 'it is not in a form that kubesweep understands',
    MirrorPod: 'a mirror of a static pod',
    Disabled: 'the setting that would collect it is disabled',
    BeingDeleted: 'already being deleted',
    Controlled: 'it has a controller, which decides how long it lives, or a controller copied its expiry mark',
    AmongNewest: 'one of the newest of its group, which the policy keeps',
    WriteTimeUnknown: 'it has no managedFields, so when it was written is not known',
    SystemNamespace: 'a namespace of Kubernetes itself',
    Managed: 'a Job or a bare pod that the tool which deployed it would run again',
    InUse: 'a pod or a workload names it, or something that would go with it',
    Mounted: 'a pod or a workload needs this claim, or one that would go with it',
    LeftToStatefulSet: 'its StatefulSet needs it in order to delete its claims',
    Bound: 'a volume that is bound to a claim',
  },
  goes: {},
  blocked: {
    Finalizers: 'it, or something that would go with it, has a finalizer that the policy does not list',
    Volumes: 'a claim, a volume or a snapshot would go, and deleteVolumes is false',
    StuckDeleting: 'it has been terminating for over an hour',
    Forbidden: 'kubesweep has no right to read something that may protect it',
  },
} as const satisfies Reasons;

type CodesIn<R extends Reasons> = keyof (R['stays'] & R['goes'] & R['blocked']) & string;

/** The codes that a collector with these reasons may give. */
export type CodeOf<R extends Reasons> = CodesIn<R> | CodesIn<typeof COMMON_REASONS>;
