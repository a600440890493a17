/** Reason codes and their meanings, by what becomes of the object. The codes are public, and the manual quotes the meanings. */
export type Reasons = Record<'stays' | 'goes' | 'blocked', Readonly<Record<string, string>>>;

export const PROTECTION_REASONS = {
  stays: {
    OutOfScope: 'outside the namespaces that the policy selects',
    NamespaceUnknown: 'its Namespace was not seen, so a keep mark there cannot be ruled out',
    KeepMark: 'a keep mark is on it, on its Namespace or an owner, or on something that would go along',
    InvalidMark: 'a keep mark or an expiry mark cannot be understood',
    Unreadable: 'it, or something that may protect it, cannot be read or understood',
    MirrorPod: 'a mirror of a static pod, which its kubelet would create again',
    BeingDeleted: 'already being deleted',
    SystemNamespace: 'the Namespace default or kube-*, or it would take one along',
    Managed: 'a Job, pipeline run or bare pod that the tool which deployed it would run again',
    InUse: 'a ConfigMap, Secret or ServiceAccount that is in use, or it would take one along',
    Mounted: 'a claim that is in use, or it would take one along',
    LeftToStatefulSet: 'a pod that its StatefulSet needs in order to delete its claims (whenScaled: Delete)',
    Bound: 'a volume that is bound to a claim, or it would take one along without the claim',
  },
  goes: {},
  blocked: {
    Finalizers: 'it, or something that would go along, has a finalizer that is not allowed',
    Volumes: 'it is storage or would take some along, and deleteVolumes is false',
    StuckDeleting: 'it has been terminating for over an hour, and forcing cannot help',
    Forbidden: 'kubesweep has no right to read something that may protect it',
  },
} as const satisfies Reasons;

/** Those that mean the same in several collectors. */
export const SHARED_REASONS = {
  stays: {
    Disabled: 'the setting that would collect it is disabled',
    Controlled: 'it has a controller, which decides how long it lives, or a controller copied its expiry mark',
    AmongNewest: 'one of the newest of its group, which the policy keeps',
    WriteTimeUnknown: 'it has no managedFields, so when it was written is not known',
  },
  goes: {},
  blocked: {},
} as const satisfies Reasons;

type CodesIn<R extends Reasons> = keyof (R['stays'] & R['goes'] & R['blocked']) & string;

/** The codes that a collector with these reasons may give. */
export type CodeOf<R extends Reasons> =
  | CodesIn<R>
  | CodesIn<typeof PROTECTION_REASONS>
  | CodesIn<typeof SHARED_REASONS>;
