import type { AwsSession } from '../../aws/session.ts';
import type { Setup } from '../commands.ts';
import type { SendAlert, Topics } from '../status/news.ts';
import { CHAT } from './chat.ts';
import { alertFor, PLAIN_TEXT } from './message.ts';

const TOPICS = [
  { name: 'text', variable: 'KUBESWEEP_TOPIC_ARN', medium: PLAIN_TEXT },
  { name: 'chat', variable: 'KUBESWEEP_CHAT_TOPIC_ARN', medium: CHAT },
];

/** The topics that the environment names. SNS's client is loaded only when there is something to send. */
export function topicsFrom(env: NodeJS.ProcessEnv, session: AwsSession, setup: Omit<Setup, 'region'>): Topics {
  const topics = new Map<string, SendAlert>();
  for (const { name, variable, medium } of TOPICS) {
    const arn = env[variable]?.trim();
    if (!arn) continue;
    topics.set(name, async (news, run) => {
      const { ownRegion, publish } = await import('../../aws/topic.ts');
      await publish(session, arn, alertFor(news, run, { ...setup, region: await ownRegion(session) }, medium));
    });
  }
  return topics;
}
