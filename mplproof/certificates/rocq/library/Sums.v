(* Finite sums and products: writing them out, splitting them, and comparing them term by term. *)
Require Import Lia.
From Mplproof Require Import Logic Estimates.
Open Scope R_scope.
Set Implicit Arguments.
Unset Strict Implicit.

Definition index_at (m : Z) (i : nat) := Fin (IZR (m + Z.of_nat i)).
Lemma fold_range_IZR operation e f m n :
  fold_range operation e f (Fin (IZR m)) (Fin (IZR n)) = fold_terms operation e f (Fin (IZR m)) (Z.to_nat (n - m + 1)).
Proof. unfold fold_range. now rewrite !if_integer_IZR. Qed.
Lemma fold_terms_S operation e f m c :
  fold_terms operation e f (Fin (IZR m)) (S c) = operation (fold_terms operation e f (Fin (IZR m)) c) (f (index_at m c)).
Proof. unfold index_at. now rewrite plus_IZR. Qed.
Ltac convert_to_Z :=
  destruct_values; cbn [vadd vneg] in *; compute_relation;
  repeat rewrite <- ?opp_IZR, <- ?plus_IZR, <- ?minus_IZR in *;
  repeat match goal with
         | H : IZR _ <= IZR _ |- _ => apply le_IZR in H
         | H : IZR _ < IZR _ |- _ => apply lt_IZR in H
         | H : IZR _ = IZR _ |- _ => apply eq_IZR in H
         end.

Lemma fold_empty operation e f a b x y : is_integral a -> is_integral b -> a = Fin x -> b = Fin y -> 0 < x - y ->
  fold_range operation e f a b = e.
Proof.
  intros [m ->] [n ->] [= <-] [= <-] L. convert_to_Z. rewrite fold_range_IZR. now replace (Z.to_nat _) with O by lia.
Qed.
Lemma fold_unrolled c operation e f a b x y r : is_integral a -> is_integral b -> a = Fin x -> b = Fin y ->
  y - x + 1 = IZR (Z.of_nat c) -> fold_terms operation e f a c = r -> fold_range operation e f a b = r.
Proof. intros [m ->] [n ->] [= <-] [= <-] L <-. convert_to_Z. rewrite fold_range_IZR. f_equal. lia. Qed.
Arguments fold_empty operation e f [a b x y].
Arguments fold_unrolled c operation e f [a b x y r].

Definition on_range a b (P : value -> Prop) :=
  forall x, is_integer x -> vle a (Fin x) -> vle (Fin x) b -> P (Fin x).
Lemma on_range_index m n P i : on_range (Fin (IZR m)) (Fin (IZR n)) P -> (m + Z.of_nat i <= n)%Z -> P (index_at m i).
Proof. intros H L. apply H; [now eexists | |]; apply vle_finite, IZR_le; lia. Qed.

Section Monoid.
  Variables (operation : value -> value -> value) (e : R).
  Hypothesis Closed : forall a b, is_finite a -> is_finite b -> is_finite (operation a b).
  Hypothesis Left : forall a, operation (Fin e) a = a.
  Hypothesis Right : forall a, operation a (Fin e) = a.
  Hypothesis Associative : forall a b c, operation (operation a b) c = operation a (operation b c).
  Let fold := fold_range operation (Fin e).
  Lemma fold_finite f a b : is_integral a -> is_integral b -> on_range a b (fun k => is_finite (f k)) -> is_finite (fold f a b).
  Proof.
    intros [m ->] [n ->] H. unfold fold. rewrite fold_range_IZR.
    generalize (le_n (Z.to_nat (n - m + 1))). generalize (Z.to_nat (n - m + 1)) at 1 3. intro c.
    induction c; intro L; [apply finite_leaf|]. rewrite fold_terms_S.
    apply Closed; [apply IHc | apply (on_range_index H)]; lia.
  Qed.
  Lemma fold_single f a : is_integral a -> fold f a a = f a.
  Proof. intros [m ->]. unfold fold. rewrite fold_range_IZR, Z.sub_diag. change (Z.to_nat _) with 1%nat.
    cbn. rewrite Left. do 2 f_equal. lra. Qed.
  Lemma fold_split f a m b s p q : is_integral a -> is_integral m -> is_integral b ->
    veq s (vadd m (Fin 1)) -> vle a s -> vle m b -> fold f a m = p -> fold f s b = q -> fold f a b = operation p q.
  Proof.
    intros [i ->] [j ->] [k ->] ->%veq_equal L U <- <-. convert_to_Z. unfold fold. rewrite !fold_range_IZR.
    replace (Z.to_nat (k - i + 1)) with (Z.to_nat (k - (j + 1) + 1) + Z.to_nat (j - i + 1))%nat by lia.
    induction (Z.to_nat (k - (j + 1) + 1)) as [|c IH]; [now rewrite Right|].
    rewrite Nat.add_succ_l, !fold_terms_S, IH, Associative. unfold index_at. do 5 f_equal. lia.
  Qed.
End Monoid.
Ltac prove_monoid_law :=
  intros; repeat match goal with a : value |- _ => destruct a end; cbn; unfold scale_infinity;
  repeat (destruct Rlt_dec; cbn; unfold scale_infinity); try reflexivity; first [f_equal; lra | exfalso; nra].
Definition finite_sum := @fold_finite vadd 0 finite_add.
Definition finite_prod := @fold_finite vmul 1 finite_mul.
Definition sum_single := @fold_single vadd 0 ltac:(prove_monoid_law).
Definition prod_single := @fold_single vmul 1 ltac:(prove_monoid_law).
Definition sum_split := @fold_split vadd 0 ltac:(prove_monoid_law) ltac:(prove_monoid_law).
Lemma vmul_associative a b c : vmul (vmul a b) c = vmul a (vmul b c).
Proof.
  assert (Z : forall x, ~ 0 < x -> ~ x < 0 -> x = 0) by (intros; lra).
  destruct a, b, c; cbn; unfold scale_infinity; repeat (destruct Rlt_dec; cbn; unfold scale_infinity);
    try reflexivity; [f_equal; lra | ..]; exfalso;
    repeat match goal with A : ~ 0 < ?x, B : ~ ?x < 0 |- _ => pose proof (Z x A B); clear A B end; nra.
Qed.
Definition prod_split := @fold_split vmul 1 ltac:(prove_monoid_law) vmul_associative.
Arguments finite_sum f [a b].
Arguments finite_prod f [a b].
Arguments sum_single f [a].
Arguments prod_single f [a].
Arguments sum_split f [a m b s p q].
Arguments prod_split f [a m b s p q].

(* `sums_to a b g total`: if the terms g(a), ..., g(b) are finite, their sum is `total`. *)
Definition real_part a := match a with Fin x => x | _ => 0 end.
Fixpoint real_sum (g : nat -> R) c := match c with O => 0 | S n => real_sum g n + g n end.
Definition last_index m c := Fin (IZR (m + Z.of_nat c - 1)).
Variant is_range a b : Prop := Range m c (_ : a = Fin (IZR m)) (_ : b = last_index m c).
Variant sums_to a b (g : value -> value) total : Prop :=
  Sums (_ : forall m c, a = Fin (IZR m) -> b = last_index m c -> (forall i, (i < c)%nat -> is_finite (g (index_at m i))) ->
            total = Fin (real_sum (fun i => real_part (g (index_at m i))) c)).
Variant same_length a b p q : Prop :=
  Length (_ : forall m c, a = Fin (IZR m) -> b = last_index m c -> exists n, p = Fin (IZR n) /\ q = last_index n c).

Lemma real_sum_ext g h c : (forall i, (i < c)%nat -> g i = h i) -> real_sum g c = real_sum h c.
Proof. induction c; intro H; cbn; [easy|]. rewrite IHc, H; auto. Qed.
Lemma real_sum_le g h c : (forall i, (i < c)%nat -> g i <= h i) -> real_sum g c <= real_sum h c.
Proof. induction c; intro H; cbn; [lra|]. apply Rplus_le_compat; auto. Qed.
Lemma real_sum_first g c : real_sum g (S c) = g O + real_sum (fun i => g (S i)) c.
Proof. induction c; cbn in *; lra. Qed.
Lemma real_sum_reverse c : forall g, real_sum g c = real_sum (fun i => g (c - S i)%nat) c.
Proof.
  induction c; intro g; [easy|]. rewrite (real_sum_first (fun i => g (S c - S i)%nat)). cbn. rewrite IHc, Nat.sub_0_r. lra.
Qed.
Lemma vsum_real f m c : (forall i, (i < c)%nat -> is_finite (f (index_at m i))) ->
  vsum f (Fin (IZR m)) (last_index m c) = Fin (real_sum (fun i => real_part (f (index_at m i))) c).
Proof.
  unfold vsum, last_index. rewrite fold_range_IZR. replace (Z.to_nat _) with c by lia. induction c; intro H; [easy|].
  rewrite fold_terms_S, IHc by auto. cbn [real_sum]. destruct (H c) as [x ->]; [lia | easy].
Qed.

Lemma range_intro a b : is_integral a -> is_integral b -> vle a (vadd b (Fin 1)) -> is_range a b.
Proof.
  intros [m ->] [n ->] L. convert_to_Z. exists m (Z.to_nat (n + 1 - m)); [easy|]. unfold last_index. do 2 f_equal. lia.
Qed.
Lemma range_same a b : is_range a b -> same_length a b a b. Proof. split. eauto. Qed.
Lemma same_length_intro a b p q : is_integral p -> is_integral q -> veq (vadd q (vneg p)) (vadd b (vneg a)) -> same_length a b p q.
Proof.
  intros [i ->] [j ->] E. split. unfold last_index. intros m c -> ->. convert_to_Z. exists i. split; [easy|]. do 2 f_equal. lia.
Qed.
Lemma sums_reindexed f (h : value -> value) a b p q : same_length a b p q ->
  (forall m n i, a = Fin (IZR m) -> p = Fin (IZR n) -> h (index_at m i) = index_at n i) ->
  sums_to a b (fun k => f (h k)) (vsum f p q).
Proof.
  intros [S] E. split. intros m c A B H. destruct (S m c A B) as (n & P & ->). specialize (fun i => E m n i A P).
  rewrite P, vsum_real by (intros; rewrite <- E; auto). f_equal. apply real_sum_ext. intros. now rewrite E.
Qed.
Lemma sums_self f a b q : is_range a b -> same_length a b a q -> sums_to a b f (vsum f a q).
Proof. intros _ S. apply (@sums_reindexed f (fun k => k) _ _ _ _ S). intros m n i -> [= E]. now rewrite (eq_IZR _ _ E). Qed.
Lemma sums_shift f a b p q : is_range a b -> same_length a b p q ->
  sums_to a b (fun k => f (vadd (vadd k (vneg a)) p)) (vsum f p q).
Proof.
  intros _ S. apply (@sums_reindexed f (fun k => vadd (vadd k (vneg a)) p) _ _ _ _ S). intros m n i -> ->.
  unfold index_at. cbn. rewrite !plus_IZR. f_equal. lra.
Qed.
Lemma sums_reverse f a b p q : is_range a b -> same_length a b p q ->
  sums_to a b (fun k => f (vadd q (vneg (vadd k (vneg a))))) (vsum f p q).
Proof.
  intros _ [L]. split. intros m c A B H. destruct (L m c A B) as (n & -> & ->). subst a.
  assert (E : forall i, (i < c)%nat ->
            vadd (last_index n c) (vneg (vadd (index_at m i) (vneg (Fin (IZR m))))) = index_at n (c - S i)).
  { intros. unfold last_index, index_at. clear L H B. convert_to_Z. do 2 f_equal. lia. }
  rewrite vsum_real, real_sum_reverse.
  - f_equal. apply real_sum_ext. intros. now rewrite E.
  - intros i I. replace i with (c - S (c - S i))%nat by lia. rewrite <- E by lia. apply H. lia.
Qed.
Lemma finite_summands a b : is_finite (vadd a b) -> is_finite a /\ is_finite b.
Proof. intros [x E]. destruct a, b; try discriminate. split; apply finite_leaf. Qed.
Lemma sums_zero a b : is_range a b -> sums_to a b (fun _ => Fin 0) (Fin 0).
Proof. split. intros m c _ _ _. f_equal. induction c; cbn in *; lra. Qed.
Lemma sums_add a b g h s t : sums_to a b g s -> sums_to a b h t -> sums_to a b (fun k => vadd (g k) (h k)) (vadd s t).
Proof.
  intros [G] [H]. split. intros m c A B F. specialize (fun i I => finite_summands (F i I)) as P.
  rewrite (G m c A B), (H m c A B) by apply P. cbn. f_equal. clear - P. induction c; cbn; [lra|].
  rewrite <- IHc by auto. destruct (P c) as [[x ->] [y ->]]; cbn; [lia | lra].
Qed.
Lemma sums_scale w a b g s : is_finite w -> sums_to a b g s -> sums_to a b (fun k => vmul w (g k)) (vmul w s).
Proof.
  intros [x ->] [G]. split. intros m c A B F.
  assert (P : forall i, (i < c)%nat -> is_finite (g (index_at m i))).
  { intros i [y E]%F. destruct (g _); [discriminate | apply finite_leaf | |];
      cbn in E; unfold scale_infinity in E; repeat destruct Rlt_dec; discriminate. }
  rewrite (G m c A B P). cbn [vmul]. f_equal. clear - P. induction c; cbn [real_sum]; [lra|].
  rewrite <- IHc by auto. destruct (P c) as [y ->]; cbn; [lia | lra].
Qed.
Lemma sums_telescope f a b : is_range a b -> is_finite (f a) ->
  sums_to a b (fun k => vadd (f (vadd k (Fin 1))) (vneg (f k))) (vadd (f (vadd b (Fin 1))) (vneg (f a))).
Proof.
  intros _ [x X]. split. intros m c -> -> F.
  assert (N : forall i, vadd (index_at m i) (Fin 1) = index_at m (S i))
    by (intro; unfold index_at; cbn [vadd]; rewrite <- plus_IZR; do 2 f_equal; lia).
  replace (vadd (last_index m c) (Fin 1)) with (index_at m c)
    by (unfold last_index, index_at; cbn [vadd]; rewrite <- plus_IZR; do 2 f_equal; lia).
  rewrite X. induction c; cbn [real_sum].
  - unfold index_at. cbn. rewrite Z.add_0_r, X. cbn. f_equal. lra.
  - specialize (IHc ltac:(auto)). destruct (F c) as [y Y]; [lia|]. rewrite N in *. revert IHc Y.
    generalize (real_sum (fun i => real_part (vadd (f (vadd (index_at m i) (Fin 1))) (vneg (f (index_at m i))))) c).
    destruct (f (index_at m c)), (f (index_at m (S c))); try discriminate. cbn. intros s [= <-] _. f_equal. lra.
Qed.
Arguments sums_self f [a b q].
Arguments sums_shift f [a b p q].
Arguments sums_reverse f [a b p q].
Arguments sums_telescope f [a b].

Definition compares (relation : value -> value -> Prop) f g k :=
  not_infinite (f k) /\ not_infinite (g k) /\ relation (f k : value) (g (k : value)).
Lemma termwise_rule (relation : value -> value -> Prop) f a b g total :
  (forall p q, relation p q -> p <> Undefined /\ q <> Undefined) ->
  (forall p q c, (forall i, (i < c)%nat -> relation (Fin (p i)) (Fin (q i))) -> relation (Fin (real_sum p c)) (Fin (real_sum q c))) ->
  is_range a b -> sums_to a b g total -> on_range a b (compares relation f g) -> relation (vsum f a b) total.
Proof.
  intros D M [m c -> ->] [G] H.
  assert (K : forall i, (i < c)%nat -> exists x y, f (index_at m i) = Fin x /\ g (index_at m i) = Fin y /\ relation (Fin x) (Fin y)).
  { intros i I. destruct (@on_range_index _ _ _ i H) as (P & Q & E); [lia|]. destruct (D _ _ E).
    destruct (f _), (g _); try easy. eauto. }
  rewrite (G m c), vsum_real; try reflexivity; [apply M|..]; intros i (x & y & X & Y & E)%K; rewrite ?X, ?Y;
    [easy | apply finite_leaf ..].
Qed.
Lemma termwise_le f a b g total :
  is_range a b -> sums_to a b g total -> on_range a b (compares vle f g) -> vle (vsum f a b) total.
Proof.
  apply termwise_rule; [intros [] []; decide_special|]. intros p q c H. apply vle_finite, real_sum_le. now intros i ?%H%vle_finite.
Qed.
Lemma termwise_ge f a b g total :
  is_range a b -> sums_to a b g total -> on_range a b (compares (fun p q => vle q p) f g) -> vle total (vsum f a b).
Proof.
  apply (@termwise_rule (fun p q => vle q p)); [intros [] []; decide_special|].
  intros p q c H. apply vle_finite, real_sum_le. now intros i ?%H%vle_finite.
Qed.
Lemma termwise_eq f a b g total :
  is_range a b -> sums_to a b g total -> on_range a b (compares veq f g) -> veq (vsum f a b) total.
Proof.
  apply termwise_rule; [intros [] []; decide_special|]. intros p q c H. apply veq_finite, real_sum_ext. now intros i ?%H%veq_finite.
Qed.
Arguments termwise_le f [a b g total].
Arguments termwise_ge f [a b g total].
Arguments termwise_eq f [a b g total].
