import type { CollectorName } from '../collectors/index.ts';
import type { Settings } from '../config/schema.ts';
import type { Allowance } from '../kube/allowance.ts';
import type { Resource } from '../kube/objects/resources.ts';
import type { Manifests } from '../store/manifests.ts';
import type { Saving } from '../store/saving.ts';
import type { Upcoming } from './forecast/upcoming.ts';

/** What to scan a cluster for. */
export interface ScanRequest {
  settings: Settings;
  collectors: readonly CollectorName[];
  /** The namespaces that an event or flag narrowed the run to. */
  namespaces?: readonly string[] | undefined;
  /** Unset: the API server's clock. */
  now?: number | undefined;
  /** Read every object whole, ask every protection and hold every decision: for `explain` and dumps. */
  isDetailed?: boolean;
  /** Hold all litter, and not only what the limits let a run reach. */
  holdsAll?: boolean;
  /** Decide on every object, however far back, and hold only what another collector may choose too. */
  onlyCounts?: boolean;
  /** These are held too, if they are litter. */
  pinnedUids?: ReadonlySet<string> | undefined;
  /** Nothing is decided for any other object. */
  onlyUids?: ReadonlySet<string> | undefined;
  /** Of the kinds that the policy names, the only one that is asked about. */
  onlyKind?: Resource | undefined;
  /** Set where each deletion is to say how far it could be undone. */
  saving?: Saving | undefined;
  /** Set where what is changed will be archived. */
  manifests?: Manifests | undefined;
  /** Set where notice is given of what falls due. */
  upcoming?: Upcoming | undefined;
  /** Once this aborts, no collector that has found work waits for the others. */
  slowReadDeadline?: AbortSignal | undefined;
  /** For the decisions that are being made, which take far more memory than those that are held. A run's sweeps share them. */
  places?: Allowance | undefined;
  /** Told by how many objects the scan's memory has grown or shrunk. */
  onHeld?: ((objects: number) => void) | undefined;
}
