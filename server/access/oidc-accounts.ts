import { personName, type Actor } from '../../src/lib/protocol/access.js';
import { email as emailSchema, type OidcView } from '../../src/lib/protocol/members.js';
import { MAX_NAME_LENGTH } from '../../src/lib/protocol/review-rules.js';
import type { OidcSetting } from '../../src/lib/protocol/settings.js';
import { fromSettings, type SettingsStore } from '../settings/settings-store.js';
import type { AccountStore } from '../store/member-store.js';
import { AppError } from '../util/errors.js';
import type { AuditLog } from './audit-log.js';
import { credentialOf } from './caller.js';
import type { Invites } from './invites.js';
import type { Members } from './members.js';
import { OidcClient, type OidcAttempt, type OidcIdentity } from './oidc-client.js';

export interface OidcAccountsDeps {
  settings: SettingsStore;
  accounts: AccountStore;
  members: Members;
  invites: Invites;
  audit: AuditLog;
}

export interface OidcReturn {
  callback: URL;
  attempt: OidcAttempt;
  /** Whoever the browser is logged in as already. */
  visitor: Actor | null;
  inviteToken?: string;
}

/** Returns the person's address if the provider vouches for it and its domain is allowed. */
function admittedEmail(identity: OidcIdentity, { allowedDomains }: OidcSetting): string {
  const { data: email } = emailSchema.safeParse(identity.email);
  if (!email) throw new AppError('forbidden', 'The provider gave no email address for you.');
  if (!identity.emailVerified) {
    throw new AppError(
      'forbidden',
      `The provider has not verified ${email}. Verify it there, and try again.`,
    );
  }
  const domain = email.slice(email.indexOf('@') + 1);
  if (allowedDomains.some((allowed) => allowed === '*' || allowed.toLowerCase() === domain)) return email;
  throw new AppError(
    'forbidden',
    `Addresses at ${domain} may not log in here. Use your work account, or ask an admin.`,
  );
}

function displayName({ name }: OidcIdentity, email: string): string {
  const given =
    typeof name === 'string' ? personName.safeParse(name.slice(0, MAX_NAME_LENGTH)).data : undefined;
  return given ?? email.slice(0, Math.min(email.indexOf('@'), MAX_NAME_LENGTH));
}

/** Single sign-on: its settings, and which member a provider's identity is. */
export class OidcAccounts {
  readonly #deps: OidcAccountsDeps;
  readonly #provider: () => { setting: OidcSetting; client: OidcClient } | undefined;

  constructor(deps: OidcAccountsDeps) {
    this.#deps = deps;
    this.#provider = fromSettings(
      deps.settings,
      ({ oidc }) => oidc && { setting: oidc, client: new OidcClient(oidc) },
    );
  }

  view(): OidcView | null {
    const { oidc } = this.#deps.settings.current;
    if (!oidc) return null;
    const { clientSecret, ...shown } = oidc;
    return { ...shown, hasSecret: Boolean(clientSecret) };
  }

  /** Null switches it off. Without a `clientSecret` the saved one stays, unless it would go to another issuer. */
  async configure(setting: OidcSetting | null): Promise<void> {
    if (setting) await new OidcClient(setting).discover();
    await this.#deps.settings.update(({ oidc: saved, ...others }) => {
      if (!setting) return others;
      const kept = saved?.issuer === setting.issuer ? saved.clientSecret : undefined;
      return { ...others, oidc: { ...setting, clientSecret: (setting.clientSecret ?? kept) || undefined } };
    });
  }

  begin(redirectUri: string): ReturnType<OidcClient['begin']> {
    return this.#configured().client.begin(redirectUri);
  }

  async finish({ callback, attempt, visitor, inviteToken }: OidcReturn): Promise<Actor> {
    const { accounts, members, invites, audit } = this.#deps;
    const { setting, client } = this.#configured();
    const identity = await client.finish(callback, attempt);
    const email = admittedEmail(identity, setting);
    const oidcSubject = identity.subject;

    const known = await accounts.find({ oidcSubject });
    if (known?.role) return known.person;
    const namesake = await accounts.find({ email });
    if (namesake?.role) {
      // Nobody checks an address that is typed at sign-up, so the account may be somebody else's.
      if (visitor?.id !== namesake.person.id || credentialOf(visitor)?.type !== 'login') {
        const advice = 'Log in with its password or a reset link, then connect single sign-on under Members.';
        throw new AppError('conflict', `${email} already has an account. ${advice}`);
      }
      await accounts.setOidcSubject(visitor.id, oidcSubject);
      return namesake.person;
    }
    if ((known || namesake) && !inviteToken) {
      throw new AppError(
        'forbidden',
        'You were removed from this workspace. Ask an admin for an invitation.',
      );
    }

    const invite = inviteToken ? await invites.pending(inviteToken) : undefined;
    const role = invite?.role ?? setting.defaultRole;
    const name = displayName(identity, email);
    const person = await members.add({ name, email, role, oidcSubject, inviteId: invite?.id }, visitor);
    const detail = `${email}, role: ${role}${invite ? `, invited by ${invite.createdBy.name}` : ''}`;
    await audit.record(person, {
      action: 'Become a member by single sign-on',
      request: 'POST /api/oidc/finish',
      detail,
    });
    return person;
  }

  #configured() {
    const provider = this.#provider();
    if (!provider) throw new AppError('conflict', 'Single sign-on is not set up on this server.');
    return provider;
  }
}
