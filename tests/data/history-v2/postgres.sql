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
INSERT INTO public.runlens_logs VALUES (8831567808742574629, '2026-12-31T06:58:21.867759429Z torch.OutOfMemoryError: CUDA out of memory. Tried to allocate 2.00 GiB.
');
INSERT INTO public.runlens_marks VALUES ('kube-system', '3d379a37-d5a1-42a2-b5e5-90b7cd7d949d');
INSERT INTO public.runlens_marks VALUES ('priority-level', 'baf05bfe-12ae-4707-b54e-0abef549e324');
INSERT INTO public.runlens_marks VALUES ('namespace', '30478410-a9e2-4a63-8885-fc2b266cddad');
INSERT INTO public.runlens_marks VALUES ('namespace', 'd93f41c3-e808-45cb-b51c-93ac4dcf76a9');
INSERT INTO public.runlens_marks VALUES ('system', 'kubernetes');
INSERT INTO public.runlens_marks VALUES ('address', 'https://127.0.0.1:6443');
INSERT INTO public.runlens_marks VALUES ('authority', '5094026152201267676');
INSERT INTO public.runlens_marks VALUES ('context', 'cluster "lab"');
INSERT INTO public.runlens_namespaces VALUES ('kubernetes', 'shop');
INSERT INTO public.runlens_runs VALUES (5854269972419380862, 1798700305, '{"uid":"ee3a6840-90c8-46db-8092-6cfa2a63d748","run_id":"shop/job/embed","system":"kubernetes","namespace":"shop","name":"embed","created_at":1798700296,"head":{"lifecycle":"ended","cause":"","reason":[{"text":"1 pod succeeded"}],"final":true,"completed_at":1798700305,"whole":true,"row":"{\"run_id\":\"shop/job/embed\",\"uid\":\"ee3a6840-90c8-46db-8092-6cfa2a63d748\",\"namespace\":\"shop\",\"kind\":\"Job\",\"name\":\"embed\",\"lifecycle\":\"ended\",\"final\":true,\"cause\":null,\"summary\":\"\",\"created_at\":1798700296,\"completed_at\":1798700305,\"gpus\":{\"requested\":4,\"held\":0},\"pod_counts\":{\"wanted\":0,\"running\":0,\"total\":1,\"restarts\":0},\"queue\":null,\"workloads\":[]}"},"pods":[{"uid":"fac15505-bd80-4c4f-ad87-6d3463ada662","name":"embed-0-zq4rc","node":"gpu-1","rank":0,"phase":"Succeeded","current":true,"finished":true,"gpus":4,"accelerator":"NVIDIA-H100-80GB-HBM3","began_at":1798700296,"running_at":1798700298,"ended_at":1798700302,"fate":"succeeded"}],"nodes":["gpu-1"],"seen_at":1798700305,"group":"batch","masked":true}');
INSERT INTO public.runlens_runs VALUES (8831567808742574629, 1798700304, '{"uid":"056e2a31-9e05-4f3a-9d2f-3cae1498b5ab","run_id":"shop/job/pricing","system":"kubernetes","namespace":"shop","name":"pricing","created_at":1798700296,"head":{"lifecycle":"failed","cause":"gpu_out_of_memory","reason":[{"text":"ran out of GPU memory; holds 2 idle GPUs"}],"final":true,"completed_at":1798700304,"whole":true,"row":"{\"run_id\":\"shop/job/pricing\",\"uid\":\"056e2a31-9e05-4f3a-9d2f-3cae1498b5ab\",\"namespace\":\"shop\",\"kind\":\"Job\",\"name\":\"pricing\",\"lifecycle\":\"failed\",\"final\":true,\"cause\":\"gpu_out_of_memory\",\"summary\":\"\",\"created_at\":1798700296,\"completed_at\":1798700304,\"gpus\":{\"requested\":2,\"held\":0},\"pod_counts\":{\"wanted\":1,\"running\":0,\"total\":1,\"restarts\":0},\"queue\":null,\"workloads\":[]}"},"pods":[{"uid":"9b23e870-dc43-4a92-a34e-240574625058","name":"pricing-0-f9ck4","node":"gpu-1","rank":0,"phase":"Failed","problem":"Failed: Error: exit code 1","current":true,"finished":true,"gone":true,"gpus":2,"accelerator":"NVIDIA-H100-80GB-HBM3","began_at":1798700296,"running_at":1798700298,"ended_at":1798700301,"fate":"failed"}],"nodes":["gpu-1"],"moments":[{"at":1798700301,"event":"failed","id":"failed  1798700301"}],"failure":{"at":1798700304,"final":true,"log_pod":"pricing-0-f9ck4","log_container":"main","cause":"gpu_out_of_memory","reason":[{"text":"ran out of GPU memory"}],"summary":[{"text":"shop/job/pricing failed 0s ago: its pod ran out of GPU memory."}],"culprit":{"kind":"Pod","namespace":"shop","name":"pricing-0-f9ck4"},"evidence":[{"source":"pod","label":"Culprit","text":[{"text":"pricing-0-f9ck4","of":{"kind":"Pod","namespace":"shop","name":"pricing-0-f9ck4"}},{"text":" (rank 0) on "},{"text":"gpu-1","of":{"kind":"Node","name":"gpu-1"}},{"text":", exit 1 at 06:58:21 UTC"}]},{"source":"log","text":[{"text":"torch.OutOfMemoryError: CUDA out of memory. Tried to allocate 2.00 GiB.","of":{"kind":"Log","namespace":"shop","name":"pricing-0-f9ck4"}}]}],"next_steps":[[{"text":"An unchanged retry will probably fail too. Lower the batch size or sequence length, or shard the model over more GPUs."}],[{"text":"Submit it again with that change."}],[{"text":"runlens logs pricing -n shop","of":{"kind":"Job","namespace":"shop","name":"pricing","is_run":true}}]]},"seen_at":1798700306,"deleted_at":1798700306,"group":"batch","masked":true}');
INSERT INTO public.runlens_schema VALUES (1);
INSERT INTO public.runlens_schema VALUES (2);
INSERT INTO public.runlens_spans VALUES (8831567808742574629, '9b23e870-dc43-4a92-a34e-240574625058', '056e2a31-9e05-4f3a-9d2f-3cae1498b5ab', 'shop/job/pricing', 'kubernetes', 'shop', '', '', 'NVIDIA-H100-80GB-HBM3', 2, '', 1798700296, 1798700301, 'failed');
INSERT INTO public.runlens_spans VALUES (5854269972419380862, 'fac15505-bd80-4c4f-ad87-6d3463ada662', 'ee3a6840-90c8-46db-8092-6cfa2a63d748', 'shop/job/embed', 'kubernetes', 'shop', '', '', 'NVIDIA-H100-80GB-HBM3', 4, '', 1798700296, 1798700302, 'succeeded');
INSERT INTO public.runlens_tags VALUES ('any', 1798700296, 8831567808742574629);
INSERT INTO public.runlens_tags VALUES ('kubernetes:shop', 1798700296, 8831567808742574629);
INSERT INTO public.runlens_tags VALUES ('name:pricing', 1798700296, 8831567808742574629);
INSERT INTO public.runlens_tags VALUES ('text:shop/job/pricing', 1798700296, 8831567808742574629);
INSERT INTO public.runlens_tags VALUES ('member:pricing-0-f9ck4', 1798700296, 8831567808742574629);
INSERT INTO public.runlens_tags VALUES ('node:gpu-1', 1798700296, 8831567808742574629);
INSERT INTO public.runlens_tags VALUES ('any', 1798700296, 5854269972419380862);
INSERT INTO public.runlens_tags VALUES ('existing', 1798700296, 5854269972419380862);
INSERT INTO public.runlens_tags VALUES ('kubernetes:shop', 1798700296, 5854269972419380862);
INSERT INTO public.runlens_tags VALUES ('member:embed-0-zq4rc', 1798700296, 5854269972419380862);
INSERT INTO public.runlens_tags VALUES ('name:embed', 1798700296, 5854269972419380862);
INSERT INTO public.runlens_tags VALUES ('text:shop/job/embed', 1798700296, 5854269972419380862);
INSERT INTO public.runlens_tags VALUES ('node:gpu-1', 1798700296, 5854269972419380862);
INSERT INTO public.runlens_tags VALUES ('lifecycle:failed', 1798700296, 8831567808742574629);
INSERT INTO public.runlens_tags VALUES ('cause:gpu_out_of_memory', 1798700296, 8831567808742574629);
INSERT INTO public.runlens_tags VALUES ('lifecycle:ended', 1798700296, 5854269972419380862);
INSERT INTO public.runlens_tags VALUES ('deleted', 1798700306, 8831567808742574629);
INSERT INTO public.runlens_tenants VALUES ('shop', 'd93f41c3-e808-45cb-b51c-93ac4dcf76a9', 1798700296);
INSERT INTO public.runlens_watches VALUES ('kubernetes', 'shop', 1798700293, 1798700307);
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
