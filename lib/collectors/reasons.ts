/** Reason codes and their meanings, by what becomes of the object. The codes are public. */
export type Reasons = Record<'stays' | 'goes' | 'blocked', Readonly<Record<string, string>>>;

/** Those of the engine, and those that mean the same in several collectors. */
export const COMMON_REASONS = {
  stays: {
    OutOfScope: 'outside the namespaces that the policy selects',
    NamespaceUnknown: 'its Namespace was not seen, so a keep mark there cannot be ruled out',
    KeepMark: 'it, or something it belongs to, is marked kubesweep/keep',
    Unreadable: 'it is not in a form that kubesweep understands',
    MirrorPod: 'a mirror of a static pod',
    Disabled: 'the setting that would collect it is disabled',
    BeingDeleted: 'already being deleted',
  },
  goes: {},
  blocked: { Finalizers: 'finalizers hold it' },
} as const satisfies Reasons;

type CodesIn<R extends Reasons> = keyof (R['stays'] & R['goes'] & R['blocked']) & string;

/** The codes that a collector with these reasons may give. */
export type CodeOf<R extends Reasons> = CodesIn<R> | CodesIn<typeof COMMON_REASONS>;
