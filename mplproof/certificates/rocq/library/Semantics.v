(* The meaning of a statement. This is the only file of mplproof that a checked theorem depends on for its
   meaning. Every operation is partial, and no relation holds of Undefined. *)
Require Import Reals Classical.
Open Scope R_scope.

Inductive value := Undefined | Fin (x : R) | PosInf | NegInf.

Definition is_integer (x : R) : Prop := exists n : Z, x = IZR n.
Definition if_integer (x : R) (result : Z -> value) (otherwise : value) :=
  if Req_EM_T x (IZR (Int_part x)) then result (Int_part x) else otherwise.

(* The number that satisfies P, or Undefined if none does. Each P below holds of at most one number. *)
Definition the_real (P : R -> Prop) : value :=
  match ClassicalDedekindReals.sig_not_dec (bound P /\ exists x, P x) with
  | left H => Fin (proj1_sig (completeness P (proj1 (NNPP _ H)) (proj2 (NNPP _ H))))
  | right _ => Undefined
  end.

(* Arithmetic. *)
Definition vneg a := match a with Fin x => Fin (- x) | PosInf => NegInf | NegInf => PosInf | _ => Undefined end.
Definition vadd a b :=
  match a, b with
  | Fin x, Fin y => Fin (x + y)
  | PosInf, (Fin _ | PosInf) | Fin _, PosInf => PosInf
  | NegInf, (Fin _ | NegInf) | Fin _, NegInf => NegInf
  | _, _ => Undefined
  end.
Definition vsub a b := vadd a (vneg b).
Definition scale_infinity x a := if Rlt_dec 0 x then a else if Rlt_dec x 0 then vneg a else Undefined.
Definition vmul a b :=
  match a, b with
  | Undefined, _ | _, Undefined => Undefined
  | Fin x, Fin y => Fin (x * y)
  | Fin x, c | c, Fin x => scale_infinity x c
  | PosInf, c => c
  | NegInf, c => vneg c
  end.
Definition vinv a :=
  match a with Fin x => if Req_EM_T x 0 then Undefined else Fin (/ x) | Undefined => Undefined | _ => Fin 0 end.
Definition vdiv a b := vmul a (vinv b).
Definition vabs a := match a with Fin x => Fin (Rabs x) | Undefined => Undefined | _ => PosInf end.
Definition vmax a b :=
  match a, b with
  | Undefined, _ | _, Undefined => Undefined
  | Fin x, Fin y => Fin (Rmax x y)
  | NegInf, c | c, NegInf => c
  | _, _ => PosInf
  end.
Definition vmin a b := vneg (vmax (vneg a) (vneg b)).
Definition vfloor a := match a with Fin x => Fin (IZR (Int_part x)) | _ => Undefined end.
Definition vceil a := vneg (vfloor (vneg a)).

(* Exponentials, logarithms and powers. *)
Definition vexp a := match a with Fin x => Fin (exp x) | NegInf => Fin 0 | c => c end.
Definition vln a :=
  match a with Fin x => if Rlt_dec 0 x then Fin (ln x) else Undefined | PosInf => PosInf | _ => Undefined end.
Definition vsqrt a :=
  match a with Fin x => if Rle_dec 0 x then Fin (sqrt x) else Undefined | PosInf => PosInf | _ => Undefined end.
Definition vpow a b :=
  match a, b with
  | Fin x, Fin y =>
      if Rlt_dec 0 x then Fin (exp (y * ln x))
      else if Req_EM_T x 0 then (if Rlt_dec 0 y then Fin 0 else if Req_EM_T y 0 then Fin 1 else Undefined)
      else if_integer y (fun n => Fin (powerRZ x n)) Undefined
  | PosInf, Fin y => if Rlt_dec 0 y then PosInf else Undefined
  | Fin _, (PosInf | NegInf) => vexp (vmul b (vln a))
  | _, _ => Undefined
  end.

(* Entropies, in nats. vrelent is p ln(p/q) for p, q >= 0: 0 at p = 0, and otherwise +infinity at q = 0. *)
Definition vrelent a b :=
  match a, b with
  | Fin p, Fin q =>
      if Rlt_dec p 0 then Undefined else if Rlt_dec q 0 then Undefined
      else if Req_EM_T p 0 then Fin 0 else if Req_EM_T q 0 then PosInf else Fin (p * (ln p - ln q))
  | _, _ => Undefined
  end.
Definition vKL p q := vadd (vrelent p q) (vrelent (vsub (Fin 1) p) (vsub (Fin 1) q)).
Definition vH p := vneg (vadd (vrelent p (Fin 1)) (vrelent (vsub (Fin 1) p) (Fin 1))).
Definition in_bits a := vdiv a (vln (Fin 2)).

(* Trigonometric and hyperbolic functions. *)
Definition vfinite a := match a with Fin _ => a | _ => Undefined end.
Definition vsin a := match a with Fin x => Fin (sin x) | _ => Undefined end.
Definition vcos a := match a with Fin x => Fin (cos x) | _ => Undefined end.
Definition vtan a := vdiv (vsin a) (vcos a).
Definition vatan a :=
  match a with Fin x => Fin (atan x) | PosInf => Fin (PI / 2) | NegInf => Fin (- PI / 2) | _ => Undefined end.
Definition vasin a := match a with Fin x => if Rle_dec (Rabs x) 1 then Fin (asin x) else Undefined | _ => Undefined end.
Definition vacos a := vsub (vdiv (Fin PI) (Fin 2)) (vasin a).
Definition vsinh a := vdiv (vsub (vexp (vfinite a)) (vexp (vneg a))) (Fin 2).
Definition vcosh a := vdiv (vadd (vexp (vfinite a)) (vexp (vneg a))) (Fin 2).
Definition vtanh a := vsub (Fin 1) (vdiv (Fin 2) (vadd (vexp (vmul (Fin 2) a)) (Fin 1))).
Definition vasinh a := vln (vadd (vfinite a) (vsqrt (vadd (vmul a a) (Fin 1)))).
Definition vacosh a := vln (vadd (vfinite a) (vmul (vsqrt (vsub a (Fin 1))) (vsqrt (vadd a (Fin 1))))).
Definition vatanh a := vdiv (vsub (vln (vadd (Fin 1) a)) (vln (vsub (Fin 1) a))) (Fin 2).

(* erfc is 1 at 0, and has the derivative -2 exp(-t^2)/sqrt(pi). *)
Definition is_erfc F := F 0 = 1 /\ forall t, derivable_pt_lim F t (-2 * exp (- (t * t)) / sqrt PI).
Definition verfc a :=
  match a with
  | Fin x => the_real (fun y => exists F, is_erfc F /\ y = F x)
  | PosInf => Fin 0 | NegInf => Fin 2 | _ => Undefined
  end.
Definition verf a := vsub (Fin 1) (verfc a).

(* gamma is (n - 1)! at an integer n > 0, and Gauss's limit (DLMF 5.8.1) away from the integers. *)
Definition gauss_term x n := INR (fact n) * Rpower (INR n) x / prod_f_R0 (fun k => x + INR k) n.
Definition vgamma a :=
  match a with
  | Fin x => if_integer x (fun n => if (0 <? n)%Z then Fin (INR (fact (Z.to_nat (n - 1)))) else Undefined)
               (the_real (Un_cv (gauss_term x)))
  | _ => Undefined
  end.
Definition vfactorial a := vgamma (vadd a (Fin 1)).
Definition zero_if_negative_integer x a := if_integer x (fun n => if (n <? 0)%Z then Fin 0 else a) a.
Definition vbinomial a b :=
  match a, b with
  | Fin n, Fin k =>
      if Rlt_dec (-1) n then
        zero_if_negative_integer k (zero_if_negative_integer (n - k)
          (vdiv (vfactorial a) (vmul (vfactorial b) (vfactorial (vsub a b)))))
      else Undefined
  | _, _ => Undefined
  end.

(* Sums and products of f(low), ..., f(high), for integer limits. *)
Fixpoint fold_terms (operation : value -> value -> value) neutral (f : value -> value) low count :=
  match count with
  | O => neutral
  | S n => operation (fold_terms operation neutral f low n) (f (vadd low (Fin (IZR (Z.of_nat n)))))
  end.
Definition fold_range operation neutral f low high :=
  match low, high with
  | Fin x, Fin y =>
      if_integer x (fun m =>
        if_integer y (fun n => fold_terms operation neutral f low (Z.to_nat (n - m + 1))) Undefined) Undefined
  | _, _ => Undefined
  end.
Definition vsum := fold_range vadd (Fin 0).
Definition vprod := fold_range vmul (Fin 1).

(* The two-sided derivative of f, which must be finite near the point. *)
Definition has_slope (f : value -> value) (x d : R) :=
  exists g radius, 0 < radius /\ (forall t, Rabs (t - x) < radius -> f (Fin t) = Fin (g t))
                   /\ derivable_pt_lim g x d.
Definition vdiff f a := match a with Fin x => the_real (has_slope f x) | _ => Undefined end.

(* Relations. *)
Definition vlt a b : Prop :=
  match a, b with Fin x, Fin y => x < y | NegInf, (Fin _ | PosInf) | Fin _, PosInf => True | _, _ => False end.
Definition veq a b : Prop := a <> Undefined /\ a = b.
Definition vle a b : Prop := vlt a b \/ veq a b.
Definition vne a b : Prop := vlt a b \/ vlt b a.
Definition is_undefined a : Prop := a = Undefined.

(* The notation of the statement at the top of each generated file. *)
Module Formula.
  Coercion Fin : R >-> value.
  Declare Scope value_scope.
  Open Scope value_scope.
  Notation "- a" := (vneg a) : value_scope.
  Infix "+" := vadd : value_scope.
  Infix "-" := vsub : value_scope.
  Infix "*" := vmul : value_scope.
  Infix "/" := vdiv : value_scope.
  Infix "^" := vpow : value_scope.
  Infix "<" := vlt : value_scope.
  Infix "<=" := vle : value_scope.
  Infix "==" := veq (at level 70) : value_scope.
  Infix "!=" := vne (at level 70) : value_scope.
  Notation "a > b" := (vlt b a) (only parsing) : value_scope.
  Notation "a >= b" := (vle b a) (only parsing) : value_scope.
  Notation e := (vexp (Fin 1)).   Notation pi := (Fin PI).
  Notation exp := vexp.           Notation ln := vln.             Notation log2 a := (in_bits (vln a)).
  Notation sqrt := vsqrt.         Notation abs := vabs.
  Notation min := vmin.           Notation max := vmax.
  Notation floor := vfloor.       Notation ceil := vceil.
  Notation H := vH.               Notation H_bits p := (in_bits (vH p)).
  Notation KL := vKL.             Notation KL_bits p q := (in_bits (vKL p q)).
  Notation sin := vsin.           Notation cos := vcos.           Notation tan := vtan.
  Notation asin := vasin.         Notation acos := vacos.         Notation atan := vatan.
  Notation sinh := vsinh.         Notation cosh := vcosh.         Notation tanh := vtanh.
  Notation asinh := vasinh.       Notation acosh := vacosh.       Notation atanh := vatanh.
  Notation erf := verf.           Notation erfc := verfc.
  Notation gamma := vgamma.       Notation factorial := vfactorial.  Notation binomial := vbinomial.
  Notation sum := vsum.           Notation prod := vprod.         Notation diff := vdiff.
End Formula.
