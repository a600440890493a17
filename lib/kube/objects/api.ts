import * as z from 'zod';

// Kubernetes's built-in objects, as @kubernetes/client-node describes them. Only types are taken, so no bundle grows.

export type * as k8s from '@kubernetes/client-node';

/** A model of client-node as it is in JSON. There a time is text, and `continue` or `default` has no `_` before it. */
export type Json<Model> = Model extends Date
  ? string
  : Model extends readonly (infer Item)[]
    ? readonly Json<Item>[]
    : Model extends object
      ? { [Key in keyof Model as Key extends `_${infer Word}` ? Word : Key]: Json<Model[Key]> }
      : Model;

/** The path of each field that a schema takes in, and that the model lacks or gives another type. */
type WrongFields<Input, Model, Path extends string = ''> = unknown extends Input | Model
  ? never
  : Compare<NonNullable<Input>, NonNullable<Model>, Path>;

type Compare<Input, Model, Path extends string> = Input extends readonly (infer Item)[]
  ? [Model] extends [readonly (infer ModelItem)[]]
    ? WrongFields<Item, ModelItem, Path>
    : Path
  : Input extends object
    ? [Model] extends [Exclude<Model & object, readonly unknown[]>]
      ? ValueOf<{
          // A record or a loose object also takes keys that it does not name.
          [Key in keyof Input as string extends Key ? never : Key]-?: Key extends keyof Model
            ? WrongFields<Input[Key], Model[Key], `${Path}.${Key & string}`>
            : `${Path}.${Key & string}`;
        }>
      : Path
    : Input extends Model
      ? never
      : Path;

type ValueOf<T> = Extract<T[keyof T], string>;

type Fitting<Shape extends z.ZodRawShape, Model> = Shape &
  NoInfer<Refusal<WrongFields<z.input<z.ZodObject<Shape>>, Json<Model>>>>;
type Refusal<Paths> = [Paths] extends [never] ? unknown : { wrongFields: Paths };

interface SchemaOf<Model> {
  object<Shape extends z.ZodRawShape>(shape: Fitting<Shape, Model>): z.ZodObject<Shape>;
  looseObject<Shape extends z.ZodRawShape>(shape: Fitting<Shape, Model>): z.ZodObject<Shape, z.core.$loose>;
}

/**
 * In place of `z` at the top of a built-in object's schema: `schemaOf<k8s.V1Job>().object({ … })`. A field at any depth
 * that the model lacks, or has with another type, does not compile, and the error lists it under `wrongFields`.
 */
export function schemaOf<Model>(): SchemaOf<Model> {
  return {
    object: <Shape extends z.ZodRawShape>(shape: Shape) => z.object<Shape>(shape),
    looseObject: <Shape extends z.ZodRawShape>(shape: Shape) => z.looseObject<Shape>(shape),
  };
}
