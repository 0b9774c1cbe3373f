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
INSERT INTO public.runlens_marks VALUES ('recording', '');
INSERT INTO public.runlens_namespaces VALUES ('kubernetes', 'explore');
INSERT INTO public.runlens_runs VALUES (7430012099953723236, 9223372036854775807, '{"uid":"d0e041f1-810b-41bd-81d5-480e04ec3a7c","run_id":"explore/statefulset/scratch-lab","system":"kubernetes","namespace":"explore","name":"scratch-lab","created_at":1794305731,"head":{"lifecycle":"active","cause":"","reason":[{"text":"1 of 1 pod running on gpu-8mdt-1"}],"whole":true,"title":"scratch-lab","gpus_requested":2,"gpus_held":2,"pods_wanted":1,"pods_running":1,"pods_total":1},"pods":[{"uid":"0a376600-00ec-426b-b462-6aa6c4515a3f","name":"scratch-lab-0","node":"gpu-8mdt-1","rank":0,"phase":"Running","current":true,"gpus":2,"accelerator":"NVIDIA-H100-80GB-HBM3","began_at":1794305731,"running_at":1794305743}],"nodes":["gpu-8mdt-1"],"seen_at":1794325544,"group":"apps","kind":"StatefulSet","cluster_uid":"d0e041f1-810b-41bd-81d5-480e04ec3a7c","gpu_times":[{"pod_uid":"0a376600-00ec-426b-b462-6aa6c4515a3f","idle_device":"0/","gpus":1,"periods":[{"from":1794309944,"to":1794325544}]},{"pod_uid":"0a376600-00ec-426b-b462-6aa6c4515a3f","idle_device":"1/","gpus":1,"periods":[{"from":1794309944,"to":1794325544}]},{"pod_uid":"0a376600-00ec-426b-b462-6aa6c4515a3f","gpus":2,"periods":[{"from":1794305744,"to":1794325544}]}]}');
INSERT INTO public.runlens_schema VALUES (1);
INSERT INTO public.runlens_schema VALUES (2);
INSERT INTO public.runlens_schema VALUES (3);
INSERT INTO public.runlens_spans VALUES (7430012099953723236, '0a376600-00ec-426b-b462-6aa6c4515a3f', 'd0e041f1-810b-41bd-81d5-480e04ec3a7c', 'explore/statefulset/scratch-lab', 'kubernetes', 'explore', '', '', 'NVIDIA-H100-80GB-HBM3', 2, '', 1794305731, 9223372036854775807, '');
INSERT INTO public.runlens_spans VALUES (7430012099953723236, '0a376600-00ec-426b-b462-6aa6c4515a3f idle 0/ 1794309944', 'd0e041f1-810b-41bd-81d5-480e04ec3a7c', 'explore/statefulset/scratch-lab', 'kubernetes', 'explore', '', '', 'NVIDIA-H100-80GB-HBM3', 1, '', 1794309944, 1794325544, 'idle');
INSERT INTO public.runlens_spans VALUES (7430012099953723236, '0a376600-00ec-426b-b462-6aa6c4515a3f idle 1/ 1794309944', 'd0e041f1-810b-41bd-81d5-480e04ec3a7c', 'explore/statefulset/scratch-lab', 'kubernetes', 'explore', '', '', 'NVIDIA-H100-80GB-HBM3', 1, '', 1794309944, 1794325544, 'idle');
INSERT INTO public.runlens_spans VALUES (7430012099953723236, '0a376600-00ec-426b-b462-6aa6c4515a3f measured 1794305744', 'd0e041f1-810b-41bd-81d5-480e04ec3a7c', 'explore/statefulset/scratch-lab', 'kubernetes', 'explore', '', '', 'NVIDIA-H100-80GB-HBM3', 2, '', 1794305744, 1794325544, 'measured');
INSERT INTO public.runlens_tags VALUES ('any', 1794305731, 7430012099953723236);
INSERT INTO public.runlens_tags VALUES ('existing', 1794305731, 7430012099953723236);
INSERT INTO public.runlens_tags VALUES ('kubernetes:explore', 1794305731, 7430012099953723236);
INSERT INTO public.runlens_tags VALUES ('lifecycle:active', 1794305731, 7430012099953723236);
INSERT INTO public.runlens_tags VALUES ('member:scratch-lab-0', 1794305731, 7430012099953723236);
INSERT INTO public.runlens_tags VALUES ('name:scratch-lab', 1794305731, 7430012099953723236);
INSERT INTO public.runlens_tags VALUES ('node:gpu-8mdt-1', 1794305731, 7430012099953723236);
INSERT INTO public.runlens_tags VALUES ('open', 1794305731, 7430012099953723236);
INSERT INTO public.runlens_tags VALUES ('text:explore/statefulset/scratch-lab', 1794305731, 7430012099953723236);
INSERT INTO public.runlens_watches VALUES ('kubernetes', '', 1794325544, 1794325544);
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
