import type * as z from 'zod';
import { untilAborted } from '../base/abort.ts';
import { getOrAdd, unique } from '../base/collections.ts';
import type { Problem } from '../base/problem.ts';
import type { Cluster } from '../cluster/cluster.ts';
import { keepMarksOn } from '../cluster/marks.ts';
import { scopeOf } from '../cluster/namespaces.ts';
import { Vantage } from '../cluster/vantage.ts';
import { COLLECTORS, namedKindsOf, optionsOf } from '../collectors/index.ts';
import type { CollectorName } from '../collectors/index.ts';
import { markGuards } from '../collectors/marks.ts';
import type { Proposal, Raw, Scan, ScanScope } from '../collectors/scan.ts';
import { guardsOf, keptBy, leadOf, rulesBehind } from '../collectors/verdict.ts';
import type { Guard } from '../collectors/verdict.ts';
import type { Meta, Named, Stub } from '../kube/objects/meta.ts';
import { compiled, describeUnreadable } from '../kube/objects/parse.ts';
import { fullName, isKind } from '../kube/objects/resources.ts';
import type { Resource } from '../kube/objects/resources.ts';
import type { ClusterReader, ListOptions } from '../kube/reader.ts';
import { listIn } from '../kube/reads.ts';
import { namespaceGuards } from '../protections/scope.ts';
import { subjectOf } from '../protections/subject.ts';
import type { Case, Proposer } from './decision.ts';
import { Docket } from './docket.ts';
import { absenceOf, groupByKind, othersMayChoose } from './named-kinds.ts';
import type { ScanRequest } from './request.ts';
import { keepsTo, scanScope } from './scan-scope.ts';

const MOST_UNREADABLE_TOLD = 5;

/** One collector in one sweep, and what all its scans add up to. */
export interface CollectorRun {
  name: CollectorName;
  request: ScanRequest & { now: number };
  cluster: Cluster;
  reader: ClusterReader;
  /** Ends its reads, and its wait for those that it shares with the others. */
  cutOff: AbortSignal;
  /** Those of the kinds that were read to their end. */
  dockets: Docket[];
  /** The kinds that were not, where it would have had a say in their changes. */
  unjudged: Resource[];
  errors: unknown[];
  warnings: Problem[];
}

/** One kind that is scanned by itself. */
interface KindPart {
  resource: Resource;
  /** The places in `namedKinds` of the entries that name it. Unset for one of the collector's own kinds. */
  entries?: number[];
  /** Other entries name it in another version. */
  hasTwin: boolean;
}

/** A collector's look at its own kinds, or at one that the policy names. Every proposal passes through here. */
export class CollectorScan implements Scan {
  readonly reader: ClusterReader;
  readonly now: number;
  readonly isDetailed: boolean;
  readonly scope: ScanScope;
  readonly #run: CollectorRun;
  readonly #part: KindPart | undefined;
  readonly #kinds: readonly Resource[];
  readonly #docket: Docket;
  readonly #proposers = new Map<number | undefined, Proposer>();
  readonly #outerGuards = new Map<string | undefined, Guard[]>();
  /** The objects that could not be understood, in words. */
  readonly #unreadable = new Set<string>();

  constructor(run: CollectorRun, part?: KindPart) {
    const { name, request, cluster } = run;
    this.reader = run.reader;
    this.now = request.now;
    this.isDetailed = request.isDetailed ?? false;
    this.#run = run;
    this.#part = part;
    this.#kinds = part ? [part.resource] : COLLECTORS[name].kinds;
    const isContested = part?.hasTwin || this.#kinds.some((kind) => othersMayChoose(kind, name, request));
    this.#docket = new Docket(request, isContested);
    const patterns = unique(this.#allProposers().flatMap(({ options }) => options.namespaces));
    // Whoever asks about one object is told that it is out of scope, which takes a list that has it.
    this.scope = scanScope(
      cluster.scope,
      patterns,
      this.isDetailed && (cluster.scope.isNarrowed || run.reader.isDump) ? ['*'] : patterns,
    );
  }

  /** Nothing that was proposed counts unless `read` gets to its end. */
  async complete(read: () => Promise<boolean>): Promise<boolean> {
    try {
      const hasLooked = await read();
      await untilAborted(this.#docket.decideAll(), this.#run.cutOff);
      this.#docket.count('Unreadable', this.#unreadable.size);
      for (const each of [...this.#unreadable].slice(0, MOST_UNREADABLE_TOLD)) this.warn({ message: `kept ${each}` });
      this.#run.dockets.push(this.#docket);
      return hasLooked;
    } catch (error) {
      if (this.#allProposers().some(({ options }) => !options.isTrial)) this.#run.unjudged.push(...this.#kinds);
      throw error;
    }
  }

  async eachKind(scanKind: (scan: Scan, resource: Resource, entries: number[]) => Promise<void>): Promise<void> {
    const { name, request } = this.#run;
    const { settings, onlyKind } = request;
    const named = [...namedKindsOf(settings, name).entries()];
    const { groups, absent, errors } = await groupByKind(this.reader, named, ([, kind]) => kind.name);
    for (const error of errors) this.fail(error);
    if (!onlyKind) for (const each of absent) this.warn(absenceOf(each, this.reader));

    const wanted = groups.filter(({ resource }) => isKind(resource, onlyKind ?? resource));
    const scans = wanted.map(async ({ resource, own }) => {
      const entries = own.map(([entry]) => entry);
      const hasTwin = wanted.filter((other) => isKind(other.resource, resource)).length > 1;
      const scan = new CollectorScan(this.#run, { resource, entries, hasTwin });
      await scan.complete(() => scanKind(scan, resource, entries).then(() => true));
    });
    for (const outcome of await Promise.allSettled(scans)) if (outcome.status === 'rejected') this.fail(outcome.reason);
  }

  async eachServed(scanKind: (scan: Scan, resource: Resource) => Promise<void>): Promise<boolean> {
    const { onlyKind } = this.#run.request;
    const wanted = this.#kinds.filter((kind) => isKind(kind, onlyKind ?? kind));
    const scans = wanted.map((kind) => {
      const scan = new CollectorScan(this.#run, { resource: kind, hasTwin: false });
      const read = async (): Promise<boolean> => {
        const served = await this.reader.resolve(fullName(kind));
        if (served) await scanKind(scan, served);
        return served !== undefined;
      };
      return scan.complete(read).catch((error: unknown) => this.fail(error));
    });
    return (await Promise.all(scans)).includes(true);
  }

  async each<T extends { metadata: Named }>(
    resource: Resource,
    schema: z.ZodType<T>,
    selectors: ListOptions,
    visit: (object: T, raw: unknown) => void,
  ): Promise<void> {
    const onPage = (): Promise<void> => untilAborted(this.#docket.decideIfMany(), this.#run.cutOff);
    await this.#list(resource, schema, { ...selectors, mayResume: true, onPage }, visit);
  }

  async eachStub(resource: Resource, visit: (metadata: Stub) => void): Promise<void> {
    const { scope, dependents } = this.#run.cluster;
    await scope.read();
    const onListed = (metadata: Stub): void => {
      if (scope.covers(metadata.namespace)) visit(metadata);
    };
    const lists = this.scope.places.map((place) => dependents.visit(resource, place, onListed));
    await untilAborted(Promise.all(lists), this.#run.cutOff);
  }

  list<T extends { metadata: Named }, R>(
    resource: Resource,
    schema: z.ZodType<T>,
    pick: (object: T, raw: unknown) => R,
  ): Promise<R[]> {
    return this.#list(resource, schema, {}, pick);
  }

  async get<T>(
    resource: Resource,
    schema: z.ZodType<T>,
    address: Named,
    visit: (object: T, raw: unknown) => void,
  ): Promise<void> {
    const raw = await this.reader.get(resource, address);
    const object = raw === undefined ? undefined : this.#parse(resource, schema, raw);
    if (object !== undefined) visit(object, raw);
  }

  propose(resource: Resource, metadata: Meta, raw: Raw | undefined, ...proposals: [Proposal, ...Proposal[]]): void {
    const { name: collector, request } = this.#run;
    const { onlyUids, upcoming, manifests } = request;
    if (onlyUids?.has(metadata.uid) === false) return;
    const [first, ...others] = proposals;
    const outer = this.#guardsIn(scopeOf(resource, metadata));

    // Most objects are no litter or out of scope, and nothing more need be read to say why they stay.
    const told = guardsOf(first.verdict);
    const marks = markGuards(keepMarksOn(metadata), this.now);
    const isInScope = outer.every(({ reason }) => reason !== 'OutOfScope');
    const isPassedOver = told.length > 0 || !isInScope || (!this.isDetailed && outer.length + marks.length > 0);
    const untold = marks.filter(({ message }) => isPassedOver && told.every((each) => each.message !== message));
    const kept = isPassedOver ? keptBy([...outer, ...told, ...untold]) : undefined;
    if (isInScope)
      this.#docket.doubts.note(resource, metadata, [...(kept ? outer : []), ...(first.doubts ?? told), ...untold]);
    if (kept && !first.isTrial && !this.#proposerOf(first.entry).options.isTrial)
      upcoming?.offer(collector, metadata, kept);
    if (kept && !this.isDetailed) {
      const { rule } = this.#proposerOf(first.entry);
      this.#docket.count(leadOf(kept).reason, 1, rulesBehind({ rule, verdict: kept }));
      return;
    }

    const object = subjectOf(resource, metadata, raw);
    const caseOf = ({ verdict, confirm, node, entry, isTrial = false }: Proposal): Case => {
      const proposer = this.#proposerOf(entry);
      return {
        object,
        proposer,
        verdict: kept ?? verdict,
        confirm,
        node,
        isTrial: isTrial || proposer.options.isTrial,
      };
    };
    const cases = [caseOf(first), ...others.map(caseOf)] as const;
    if (!this.#docket.add(cases)) return;

    const { verdict } = cases.find(({ isTrial }) => !isTrial) ?? {};
    const { namespace, name, uid, resourceVersion } = metadata;
    if (raw && verdict && verdict.decision !== 'keep' && outer.length === 0)
      manifests?.offer({ collector, resource, namespace, name, uid, resourceVersion, verdict }, raw);
  }

  count(namespace: string | undefined, reason: string, objects: number): void {
    this.#docket.count(this.#guardsIn(namespace)[0]?.reason ?? reason, objects);
  }

  hold(raw: unknown): Raw | undefined {
    return this.#run.request.manifests?.hold(raw);
  }

  warn(problem: Problem): void {
    this.#run.warnings.push(problem);
  }

  fail(error: unknown): void {
    this.#run.errors.push(error);
  }

  async #list<T extends { metadata: Named }, R>(
    resource: Resource,
    schema: z.ZodType<T>,
    options: ListOptions,
    pick: (object: T, raw: unknown) => R | undefined,
  ): Promise<R[]> {
    const { scope } = this.#run.cluster;
    if (scopeOf(resource, { name: '' }) !== undefined) await scope.read();
    else if (scope.isNarrowed) return [];
    else this.#warnOfNamespaces(resource);
    return listIn(this.reader, resource, resource.isNamespaced ? this.scope.places : [undefined], options, (raw) => {
      const object = this.#parse(resource, schema, raw);
      return object && scope.covers(scopeOf(resource, object.metadata)) ? pick(object, raw) : undefined;
    });
  }

  #warnOfNamespaces(resource: Resource): void {
    const narrowed = this.#allProposers().filter(({ options }) => !keepsTo(options.namespaces, undefined));
    for (const who of unique(narrowed.map(({ collector, rule }) => (rule ? `rule ${rule}` : collector)))) {
      this.warn({
        message: `${who} selects nothing: it names namespaces, and ${fullName(resource)} are in none`,
        hint: 'Take namespaces out of it. A rule can be narrowed with labels or when.',
      });
    }
  }

  /** What keeps all that is in a namespace, or outside all of them, as the sweep began. */
  #guardsIn(namespace: string | undefined): Guard[] {
    return getOrAdd(this.#outerGuards, namespace, () => {
      const { key, namespaces } = this.#proposerOf(undefined).options;
      const message = `${key}.namespaces leaves out ${namespace ?? 'what is in no namespace'}`;
      if (!keepsTo(namespaces, namespace)) return [{ reason: 'OutOfScope', message }];
      return namespace === undefined ? [] : namespaceGuards(this.#run.cluster.scope.firstStanding(namespace), this.now);
    });
  }

  #allProposers(): Proposer[] {
    return (this.#part?.entries ?? [undefined]).map((entry) => this.#proposerOf(entry));
  }

  #proposerOf(entry: number | undefined): Proposer {
    return getOrAdd(this.#proposers, entry, () => {
      const { name: collector, request, cluster } = this.#run;
      const options = optionsOf(request.settings, collector, entry);
      return {
        collector,
        rule: entry === undefined ? undefined : namedKindsOf(request.settings, collector)[entry]?.rule?.name,
        options,
        vantage: new Vantage(cluster, options.namespaces),
        isForNamedKind: this.#part?.entries !== undefined,
        now: this.now,
        isDetailed: this.isDetailed,
        saving: request.saving,
      };
    });
  }

  #parse<T>(resource: Resource, schema: z.ZodType<T>, raw: unknown): T | undefined {
    const { data, error } = compiled(schema).safeParse(raw);
    if (error) this.#unreadable.add(describeUnreadable(resource, raw, error));
    return data;
  }
}
