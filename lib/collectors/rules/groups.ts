import type { KubeObject } from '../../kube/objects/meta.ts';
import type { Resource } from '../../kube/objects/resources.ts';
import { Newest } from '../newest.ts';
import type { Member } from '../newest.ts';
import type { Summary } from '../peers.ts';
import type { Guard } from '../verdict.ts';
import { ruleInputOf, select } from './select.ts';
import type { NumberedRule } from './select.ts';

/** For each of one kind's rules that has `keep`, the newest of what it selects. */
export class NewestByRule implements Summary<KubeObject> {
  readonly #resource: Resource;
  readonly #now: number;
  readonly #byRule: ReadonlyMap<NumberedRule, Newest>;

  constructor(resource: Resource, rules: readonly NumberedRule[], now: number) {
    this.#resource = resource;
    this.#now = now;
    this.#byRule = new Map(rules.map((rule) => [rule, new Newest(rule.keep ?? 0)]));
  }

  set(uid: string, object: KubeObject | undefined, raw: unknown): void {
    const listed = object && ruleInputOf(this.#resource, object.metadata, raw);
    for (const [rule, newest] of this.#byRule) {
      const selection = listed && select(listed, rule, this.#now);
      newest.set(uid, selection && 'member' in selection ? selection.member : undefined);
    }
  }

  guards(rule: NumberedRule, member: Member): Guard[] {
    const group = rule.per === undefined ? 'in its namespace' : `with its ${rule.per}`;
    return this.#byRule.get(rule)?.guards(member, `that rule ${rule.name} selects ${group}`) ?? [];
  }
}
