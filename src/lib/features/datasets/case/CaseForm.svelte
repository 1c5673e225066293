<script lang="ts">
  import { untrack } from 'svelte';
  import { goto } from '$app/navigation';
  import { api, ApiError, apiUrl, messageOf, withQuery } from '$lib/client/api.js';
  import { links } from '$lib/client/links.js';
  import { getMe } from '$lib/client/me.svelte.js';
  import { StoredForm } from '$lib/client/stored-form.svelte.js';
  import { isJsonObject, parseJson, stringifyJson } from '$lib/domain/json.js';
  import CheckEditor from '$lib/features/checks/CheckEditor.svelte';
  import FormSection from '$lib/features/config-form/FormSection.svelte';
  import ConfirmDialog from '$lib/features/members/ConfirmDialog.svelte';
  import { Submission } from '$lib/features/members/submission.svelte.js';
  import type { CaseConversation } from '$lib/protocol/case-conversation.js';
  import { MAX_NOTE_LENGTH } from '$lib/protocol/dataset-limits.js';
  import type { CaseDetail } from '$lib/protocol/datasets.js';
  import Button from '$lib/ui/Button.svelte';
  import ErrorNote from '$lib/ui/ErrorNote.svelte';
  import Field from '$lib/ui/Field.svelte';
  import Note from '$lib/ui/Note.svelte';
  import Switch from '$lib/ui/Switch.svelte';
  import { toast, toastError } from '$lib/ui/toast.svelte.js';
  import ContextFields from './ContextFields.svelte';
  import { conversationOf, draftOf, toolNamesIn } from './draft.js';
  import MessageFields from './MessageFields.svelte';

  let { onreload, ...given }: { datasetId: string; stored: CaseDetail | null; onreload: () => void } =
    $props();
  const { datasetId: id, stored } = untrack(() => ({ ...given }));
  const me = getMe();
  const initial = draftOf(stored);
  const form = new StoredForm(`case:${id}:${stored?.id ?? ''}`, initial);
  const draft = $state(form.value);
  const url = apiUrl('/api/datasets/:id/case', { id });
  const isChanged = $derived(stringifyJson(draft) !== stringifyJson(initial));
  const turns = $derived(
    draft.conversation.messages.filter((it) => isJsonObject(it) && it.role === 'user').length,
  );
  let isStale = $state(false);
  let deleting = $state(false);

  function parsed(text: string): CaseConversation {
    try {
      const value = parseJson(text);
      if (isJsonObject(value) && Array.isArray(value.messages)) return value as CaseConversation;
      throw new Error('It needs a list of "messages".');
    } catch (cause) {
      throw new Error(`The conversation’s JSON cannot be read. ${messageOf(cause)}`, { cause });
    }
  }

  function editAsJson(on: boolean) {
    try {
      if (!on) draft.conversation = parsed(draft.json!);
      if (!on) draft.attributes = Object.entries(draft.conversation.attributes ?? {});
      draft.json = on ? stringifyJson(conversationOf(draft), 2) : null;
    } catch (error) {
      toastError(error);
    }
  }

  async function store() {
    const { required, note, checks, revision } = draft;
    const fields = { id: draft.id || undefined, required, note, checks };
    const conversation = draft.json === null ? conversationOf(draft) : parsed(draft.json);
    if (!stored)
      return api.post(apiUrl('/api/datasets/:id/cases', { id }), { cases: [{ ...conversation, ...fields }] });
    const isSame = stringifyJson(conversation) === stringifyJson(conversationOf(initial));
    const edit = {
      ...fields,
      revision: isStale ? undefined : revision,
      conversation: isSame ? undefined : conversation,
    };
    return api.patch(withQuery(url, { caseId: stored.id }) as typeof url, edit).catch((error: unknown) => {
      isStale ||= error instanceof ApiError && error.status === 409 && error.message.startsWith('Someone');
      throw error;
    });
  }

  const submission = new Submission();
  const save = submission.of(async () => {
    const { warnings } = await store();
    form.discard();
    toast(warnings[0] ?? 'Case saved', warnings.length > 0 ? 'warning' : 'success');
    await goto(links.dataset(id));
  });

  function discard() {
    form.discard();
    onreload();
  }

  async function remove() {
    await api.delete(url, { caseId: stored!.id });
    form.discard();
    await goto(links.dataset(id), { replaceState: true });
  }
</script>

<form onsubmit={save}>
  <fieldset class="stack" disabled={!me.may('curate')}>
    {#if !form.isStored}
      <Note tone="warning">
        This browser will not store the form, so a reload would lose what you have typed.
      </Note>
    {/if}
    <FormSection title="Case" hint="Reports and the gate name it by its id.">
      <Field label="Id">
        <input required={stored !== null} maxlength="4096" placeholder="late-order" bind:value={draft.id} />
      </Field>
      <Field label="Note">
        <textarea rows="2" dir="auto" maxlength={MAX_NOTE_LENGTH} bind:value={draft.note}></textarea>
      </Field>
      <Switch label="Required: a gate fails if this case does" bind:checked={draft.required} />
    </FormSection>
    <FormSection
      title="Checks"
      hint="What is expected of this conversation. A run passes if all of them hold."
    >
      <CheckEditor
        bind:checks={draft.checks}
        tools={toolNamesIn(draft.conversation)}
        {turns}
        empty="None yet. Only an experiment’s own checks would judge this case."
      />
    </FormSection>
    <FormSection
      title="Conversation"
      hint="Each user message is sent again. The rest is the original, and gives direct replay its prompt and tool results."
    >
      {#if stored && !stored.conversation}
        <Note tone="warning">
          The session could not be copied. Send it again, or write the conversation here.
        </Note>
      {:else if draft.conversation.recorded?.digest}
        <Note>
          The agent’s requests held more than these messages, and the case keeps them exactly. If you edit a
          message or a tool, they are rebuilt from what you see here.
        </Note>
      {/if}
      <Switch
        label="Edit as JSON, with tools and parameters"
        checked={draft.json !== null}
        onchange={editAsJson}
      />
      {#if draft.json !== null}
        <textarea
          class="code"
          rows="24"
          spellcheck="false"
          aria-label="The conversation as JSON"
          bind:value={draft.json}></textarea>
      {:else}
        <MessageFields bind:messages={draft.conversation.messages} />
      {/if}
    </FormSection>
    {#if draft.json === null}
      <FormSection
        title="Context"
        hint="An HTTP agent is sent the user and attributes that its settings name."
      >
        <ContextFields bind:conversation={draft.conversation} bind:attributes={draft.attributes} />
      </FormSection>
    {/if}
    {#if me.may('curate')}
      <div class="actions stack">
        <ErrorNote error={submission.error} />
        <div class="row wrap">
          <Button type="submit" variant="primary" busy={submission.busy}>
            {isStale ? 'Save over their change' : 'Save'}
          </Button>
          {#if isChanged}<Button onclick={discard}>Discard my changes</Button>{/if}
          <span class="grow"></span>
          {#if stored}<Button variant="ghost" tone="danger" onclick={() => (deleting = true)}>
              Delete case
            </Button>{/if}
        </div>
      </div>
    {/if}
  </fieldset>
</form>

<ConfirmDialog bind:open={deleting} title="Delete this case?" action="Delete" onconfirm={remove}>
  <p>Its session stays. So do the experiments that played it, each with its own copy.</p>
</ConfirmDialog>

<style>
  fieldset {
    --gap: var(--space-4);
    margin: 0;
    padding: 0;
    border: 0;
    container: config / inline-size;

    :global(.code) {
      font-family: var(--mono);
      font-size: var(--text-sm);
    }
  }
  .actions {
    position: sticky;
    bottom: 0;
    padding-block: var(--space-3);
    border-top: 1px solid var(--border);
    background: var(--bg);
  }
</style>
