import {
  OrganizationsClient,
  paginateListAccounts,
  paginateListAccountsForParent,
  paginateListOrganizationalUnitsForParent,
} from '@aws-sdk/client-organizations';
import type { Account } from '@aws-sdk/client-organizations';
import { OFTEN_THROTTLED } from './session.ts';
import type { AwsSession, CallOptions } from './session.ts';

const LIST_HINT =
  'Only the management account or a delegated administrator may call organizations:ListAccounts. From any other, list the ids in clusters.accounts.';
const UNIT_HINT =
  'Check the id in clusters.organizationalUnits. Only the management account or a delegated administrator may call organizations:ListAccountsForParent and organizations:ListOrganizationalUnitsForParent, and our role must be allowed both.';

/** Lists active accounts. */
export class Organization {
  readonly #session: AwsSession;
  readonly #client: OrganizationsClient;

  constructor(session: AwsSession) {
    this.#session = session;
    this.#client = new OrganizationsClient({ ...session.clientConfig(), ...OFTEN_THROTTLED });
  }

  accounts(): Promise<string[]> {
    return this.#session.call("list the organization's accounts", LIST_HINT, (options) =>
      activeIn(paginateListAccounts({ client: this.#client }, {}, options)),
    );
  }

  /** At any depth beneath a unit or the root. */
  accountsBeneath(unit: string): Promise<string[]> {
    return this.#session.call(`list the accounts beneath ${unit}`, UNIT_HINT, (options) => this.#walk(unit, options));
  }

  /** One call at a time: Organizations allows only a few a second. */
  async #walk(parent: string, options: CallOptions): Promise<string[]> {
    const config = { client: this.#client };
    const ids = await activeIn(paginateListAccountsForParent(config, { ParentId: parent }, options));
    for await (const page of paginateListOrganizationalUnitsForParent(config, { ParentId: parent }, options)) {
      for (const { Id } of page.OrganizationalUnits ?? []) if (Id) ids.push(...(await this.#walk(Id, options)));
    }
    return ids;
  }
}

async function activeIn(pages: AsyncIterable<{ Accounts?: Account[] | undefined }>): Promise<string[]> {
  const ids: string[] = [];
  for await (const { Accounts = [] } of pages) {
    // `Status` is the older, retiring name of `State`.
    for (const { Id, State, Status } of Accounts) if (Id && (State ?? Status) === 'ACTIVE') ids.push(Id);
  }
  return ids;
}
