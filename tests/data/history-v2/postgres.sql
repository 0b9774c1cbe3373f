CREATE TABLE public.runlens_logs (
    run bigint NOT NULL,
    log text NOT NULL
);
CREATE TABLE public.runlens_marks (
    kind text NOT NULL,
    value text NOT NULL
);
CREATE TABLE public.runlens_namespaces (
    system text NOT NULL,
    name text NOT NULL
);
CREATE TABLE public.runlens_runs (
    id bigint NOT NULL,
    over_at bigint NOT NULL,
    record text NOT NULL
);
CREATE TABLE public.runlens_schema (
    version bigint NOT NULL
);
CREATE TABLE public.runlens_spans (
    run bigint NOT NULL,
    id text NOT NULL,
    uid text NOT NULL,
    run_id text NOT NULL,
    system text NOT NULL,
    namespace text NOT NULL,
    local_queue text NOT NULL,
    cluster_queue text NOT NULL,
    accelerator text NOT NULL,
    gpus bigint NOT NULL,
    shared text NOT NULL,
    began_at bigint NOT NULL,
    ended_at bigint NOT NULL,
    fate text NOT NULL
);
CREATE TABLE public.runlens_tags (
    tag text NOT NULL,
    at bigint NOT NULL,
    run bigint NOT NULL
);
CREATE TABLE public.runlens_tenants (
    namespace text NOT NULL,
    uid text NOT NULL,
    newest_run_at bigint NOT NULL
);
CREATE TABLE public.runlens_watches (
    system text NOT NULL,
    namespace text NOT NULL,
    began_at bigint NOT NULL,
    ended_at bigint NOT NULL
);
INSERT INTO public.runlens_logs VALUES (863418676642772829, '2026-12-31T08:46:31.373325705Z torch.OutOfMemoryError: CUDA out of memory. Tried to allocate 2.00 GiB.
');
INSERT INTO public.runlens_marks VALUES ('kube-system', '6eb35e83-4f0d-43f0-a8f1-874a7ecd46d9');
INSERT INTO public.runlens_marks VALUES ('priority-level', '2e35b9f1-1bd9-45d6-8da2-d82661bbbefd');
INSERT INTO public.runlens_marks VALUES ('namespace', '39c933a6-4327-479c-a088-ad11967e642d');
INSERT INTO public.runlens_marks VALUES ('namespace', '54fefc4d-3048-457f-9e2d-da77b855832c');
INSERT INTO public.runlens_marks VALUES ('system', 'kubernetes');
INSERT INTO public.runlens_marks VALUES ('address', 'https://127.0.0.1:6443');
INSERT INTO public.runlens_marks VALUES ('authority', '6795767444328327336');
INSERT INTO public.runlens_marks VALUES ('context', 'cluster "lab"');
INSERT INTO public.runlens_namespaces VALUES ('kubernetes', 'shop');
INSERT INTO public.runlens_runs VALUES (8308365646303309515, 1798706795, '{"uid":"28c04257-fb20-498f-b5c6-1fe71df2b6cf","run_id":"shop/job/embed","system":"kubernetes","namespace":"shop","name":"embed","created_at":1798706787,"head":{"lifecycle":"ended","cause":"","reason":[{"text":"1 pod succeeded"}],"final":true,"completed_at":1798706795,"whole":true,"title":"embed","gpus_requested":4,"pods_total":1},"pods":[{"uid":"8d1510c2-0ec1-4059-813c-6bdfc2e55ab4","name":"embed-0-bscj9","node":"gpu-1","rank":0,"phase":"Succeeded","current":true,"finished":true,"gpus":4,"accelerator":"NVIDIA-H100-80GB-HBM3","began_at":1798706787,"running_at":1798706788,"ended_at":1798706792,"fate":"succeeded"}],"nodes":["gpu-1"],"seen_at":1798706795,"group":"batch","kind":"Job","cluster_uid":"28c04257-fb20-498f-b5c6-1fe71df2b6cf"}');
INSERT INTO public.runlens_runs VALUES (863418676642772829, 1798706793, '{"uid":"95f3d406-7184-4231-bcda-9d159706ca89","run_id":"shop/job/pricing","system":"kubernetes","namespace":"shop","name":"pricing","created_at":1798706787,"head":{"lifecycle":"failed","cause":"gpu_out_of_memory","reason":[{"text":"ran out of GPU memory"},{"text":"; holds 2 idle GPUs","temporary":{"lasts":"until_pods_go"}}],"final":true,"completed_at":1798706793,"whole":true,"title":"pricing","gpus_requested":2,"pods_wanted":1,"pods_total":1},"pods":[{"uid":"d36c9608-14e6-4aaf-8f8c-6b5bf2be6e6c","name":"pricing-0-gkvsc","node":"gpu-2","rank":0,"phase":"Failed","problem":"Failed: Error: exit code 1","current":true,"finished":true,"gone":true,"gpus":2,"accelerator":"NVIDIA-H100-80GB-HBM3","began_at":1798706787,"running_at":1798706788,"ended_at":1798706791,"fate":"failed"}],"nodes":["gpu-2"],"moments":[{"at":1798706791,"event":"failed","id":"failed  1798706791"}],"failure":{"at":1798706793,"final":true,"log_pod":"pricing-0-gkvsc","log_container":"main","cause":"gpu_out_of_memory","reason":[{"text":"ran out of GPU memory"}],"summary":[{"text":"shop/job/pricing","of":{"kind":"Job","namespace":"shop","name":"pricing","run_id":"shop/job/pricing"}},{"text":" failed "},{"text":"0s ago","age":{"of":1798706793}},{"text":": its pod ran out of GPU memory."}],"culprit":{"kind":"Pod","namespace":"shop","name":"pricing-0-gkvsc"},"evidence":[{"source":"pod","label":"Culprit","text":[{"text":"pricing-0-gkvsc","of":{"kind":"Pod","namespace":"shop","name":"pricing-0-gkvsc"}},{"text":" (rank 0) on "},{"text":"gpu-2","of":{"kind":"Node","name":"gpu-2"}},{"text":", exit 1 at 08:46:31 UTC"}],"role":"culprit"},{"source":"log","text":[{"text":"torch.OutOfMemoryError: CUDA out of memory. Tried to allocate 2.00 GiB.","quote":{"namespace":"shop","pod":"pricing-0-gkvsc","container":"main"}}]}],"steps":[{"text":[{"text":"An unchanged retry will probably fail too. Lower the batch size or sequence length, or shard the model over more GPUs."}]},{"text":[{"text":"Submit it again with that change."}]},{"text":[{"text":"runlens logs pricing -n shop","of":{"kind":"Job","namespace":"shop","name":"pricing","run_id":"shop/job/pricing"}}],"program":"runlens","lasts":"until_stored"}]},"seen_at":1798706795,"deleted_at":1798706795,"group":"batch","kind":"Job","cluster_uid":"95f3d406-7184-4231-bcda-9d159706ca89"}');
INSERT INTO public.runlens_schema VALUES (1);
INSERT INTO public.runlens_schema VALUES (2);
INSERT INTO public.runlens_spans VALUES (863418676642772829, 'd36c9608-14e6-4aaf-8f8c-6b5bf2be6e6c', '95f3d406-7184-4231-bcda-9d159706ca89', 'shop/job/pricing', 'kubernetes', 'shop', '', '', 'NVIDIA-H100-80GB-HBM3', 2, '', 1798706787, 1798706791, 'failed');
INSERT INTO public.runlens_spans VALUES (8308365646303309515, '8d1510c2-0ec1-4059-813c-6bdfc2e55ab4', '28c04257-fb20-498f-b5c6-1fe71df2b6cf', 'shop/job/embed', 'kubernetes', 'shop', '', '', 'NVIDIA-H100-80GB-HBM3', 4, '', 1798706787, 1798706792, 'succeeded');
INSERT INTO public.runlens_tags VALUES ('any', 1798706787, 863418676642772829);
INSERT INTO public.runlens_tags VALUES ('kubernetes:shop', 1798706787, 863418676642772829);
INSERT INTO public.runlens_tags VALUES ('member:pricing-0-gkvsc', 1798706787, 863418676642772829);
INSERT INTO public.runlens_tags VALUES ('name:pricing', 1798706787, 863418676642772829);
INSERT INTO public.runlens_tags VALUES ('text:shop/job/pricing', 1798706787, 863418676642772829);
INSERT INTO public.runlens_tags VALUES ('any', 1798706787, 8308365646303309515);
INSERT INTO public.runlens_tags VALUES ('existing', 1798706787, 8308365646303309515);
INSERT INTO public.runlens_tags VALUES ('kubernetes:shop', 1798706787, 8308365646303309515);
INSERT INTO public.runlens_tags VALUES ('name:embed', 1798706787, 8308365646303309515);
INSERT INTO public.runlens_tags VALUES ('text:shop/job/embed', 1798706787, 8308365646303309515);
INSERT INTO public.runlens_tags VALUES ('member:embed-0-bscj9', 1798706787, 8308365646303309515);
INSERT INTO public.runlens_tags VALUES ('node:gpu-1', 1798706787, 8308365646303309515);
INSERT INTO public.runlens_tags VALUES ('node:gpu-2', 1798706787, 863418676642772829);
INSERT INTO public.runlens_tags VALUES ('cause:gpu_out_of_memory', 1798706787, 863418676642772829);
INSERT INTO public.runlens_tags VALUES ('lifecycle:failed', 1798706787, 863418676642772829);
INSERT INTO public.runlens_tags VALUES ('lifecycle:ended', 1798706787, 8308365646303309515);
INSERT INTO public.runlens_tags VALUES ('deleted', 1798706795, 863418676642772829);
INSERT INTO public.runlens_tenants VALUES ('shop', '54fefc4d-3048-457f-9e2d-da77b855832c', 1798706787);
INSERT INTO public.runlens_watches VALUES ('kubernetes', 'shop', 1798706786, 1798706795);
ALTER TABLE ONLY public.runlens_logs
    ADD CONSTRAINT runlens_logs_pkey PRIMARY KEY (run);
ALTER TABLE ONLY public.runlens_marks
    ADD CONSTRAINT runlens_marks_pkey PRIMARY KEY (kind, value);
ALTER TABLE ONLY public.runlens_namespaces
    ADD CONSTRAINT runlens_namespaces_pkey PRIMARY KEY (system, name);
ALTER TABLE ONLY public.runlens_runs
    ADD CONSTRAINT runlens_runs_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.runlens_schema
    ADD CONSTRAINT runlens_schema_pkey PRIMARY KEY (version);
ALTER TABLE ONLY public.runlens_spans
    ADD CONSTRAINT runlens_spans_pkey PRIMARY KEY (run, id);
ALTER TABLE ONLY public.runlens_tags
    ADD CONSTRAINT runlens_tags_pkey PRIMARY KEY (tag, at, run);
ALTER TABLE ONLY public.runlens_tenants
    ADD CONSTRAINT runlens_tenants_pkey PRIMARY KEY (namespace, uid);
ALTER TABLE ONLY public.runlens_watches
    ADD CONSTRAINT runlens_watches_pkey PRIMARY KEY (system, namespace, began_at);
CREATE INDEX runlens_spans_by_end ON public.runlens_spans USING btree (ended_at, began_at);
CREATE INDEX runlens_texts ON public.runlens_tags USING btree (at, run, tag) WHERE (substr(tag, 1, 5) = 'text:'::text);
