import { writeFile } from 'node:fs/promises';
import type * as z from 'zod';
import { describeMismatch, Failure, InputError, messageOf } from '../base/errors.ts';
import { isNestedTooDeeply, parseJson } from '../base/json.ts';
import { reportSchema } from '../contract/report-schema.ts';
import type { Report } from '../contract/report.ts';
import { toJson } from '../render/terminal.ts';
import { readSource } from './read-source.ts';

const MOST_BYTES = 500_000_000;
const MAKE_IT_AGAIN = 'make it again with `kubesweep plan --out FILE`';
/** To gather every fault of a few megabytes takes gigabytes. */
const TO_FIRST_FAULT: z.core.ParseContextInternal<z.core.$ZodIssue> = { abortEarly: true };

export async function writePlanFile(file: string, plan: Report): Promise<void> {
  await writeFile(file, toJson(plan)).catch((cause: unknown) => {
    throw new Failure(`the plan was not saved: ${messageOf(cause)}`, {
      cause,
      hint: 'Give --out a file in a folder that you can write to.',
    });
  });
}

export async function readPlanFile(file: string): Promise<Report> {
  const { origin, text } = await readSource(file, {
    mostBytes: MOST_BYTES,
    ifLarger: 'plan fewer clusters at a time',
    ifEmpty: MAKE_IT_AGAIN,
  });
  if (isNestedTooDeeply(text)) throw new InputError(`${origin} is nested far deeper than any plan; ${MAKE_IT_AGAIN}`);
  const json = parseJson(text);
  if (json === undefined)
    throw new InputError(`${origin} is not whole JSON, so it is damaged or is no plan; ${MAKE_IT_AGAIN}`);
  const { data: plan, error } = reportSchema.safeParse(json, TO_FIRST_FAULT);
  if (!plan)
    throw new InputError(
      `${origin} is not a plan that this kubesweep can read: ${describeMismatch(error)}; ${MAKE_IT_AGAIN}`,
    );
  if (plan.clusters.some(({ mode }) => mode === 'apply'))
    throw new InputError(`${origin} is the report of an apply, and not a plan; ${MAKE_IT_AGAIN}`);
  return plan;
}
